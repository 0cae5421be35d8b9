"""The settings of a training run."""

from dataclasses import dataclass

from tea_perception.options import check_ranges, option


@dataclass(frozen=True)
class Recipe:
    steps: int = option(2000, "Optimiser steps.", 1, 10**8)
    batch: int = option(24, "Crops a step.", 2, 1024)
    crop: int = option(288, "Side of a training crop in pixels, a multiple of 32.", 96, 2048)
    width: float = option(0.5, "Channel multiplier of a new network; 1 is the paper's.", 0.125, 2)
    input_size: int = option(640, "Long side of an image at the network's input.", 96, 4096)
    learning_rate: float = option(0.003, "Peak learning rate.", 0, 1)
    weight_decay: float = option(0.05, "Decoupled weight decay of the kernels.", 0, 1)
    mosaic: float = option(0.3, "Share of crops made from four images.", 0, 1)
    paste: float = option(0.4, "Share of crops that get shoots from other images.", 0, 1)
    seed: int = option(0, "Seed of the first weights and of every crop.", 0, 2**31)

    def __post_init__(self) -> None:
        check_ranges(self)

    def rate_at(self, step: int) -> float:
        """Warm up, hold, then fall linearly to nearly nothing over the last 60%."""
        warm_up = (step + 1) / min(200, self.steps / 10 + 1)
        return self.learning_rate * min(warm_up, 1, 0.02 + (1 - step / self.steps) / 0.6)
