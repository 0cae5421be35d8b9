"""The settings of a training run."""

import math
from dataclasses import dataclass, replace
from typing import Any

from tea_perception.core.errors import InputError
from tea_perception.core.options import check_ranges, option
from tea_perception.training.presets import OWN, PRESETS

BOX_LOSSES = ("nwd-iou", "ciou", "diou", "giou", "alpha-iou", "mpdiou", "alpha-ciou", "wise-iou")
CBAM_PLACES = ("none", "8", "16", "32", "8,16", "8,32", "16,32", "8,16,32")
SHAPE_OPTIONS = ("width", "cbam", "pooling", "activation")
"""These make a new network. One that is trained further keeps its own."""


@dataclass(frozen=True)
class Recipe:
    """The defaults fine-tune the shoot model."""

    steps: int = option(1000, "Optimiser steps.", 1, 10**8)
    epochs: int = option(0, "Crops for each training image, in place of steps.", 0, 10**6)
    minutes: float = option(0.0, "Time to train for, in place of steps.", 0, 10**6)
    batch: int = option(24, "Crops a step. 0 trains the close reader alone.", 0, 1024)
    windows: int = option(48, "The close reader's windows a step. 0 leaves it as it is.", 0, 4096)
    crop: int = option(288, "Side of a training crop in pixels, a multiple of 32.", 96, 4096)
    input_size: int = option(640, "Long side of an image at the network's input.", 96, 4096)
    optimiser: str = option(
        "muon", "Muon takes the kernels only.", choices=("muon", "sgd", "adamw")
    )
    learning_rate: float = option(0.0007, "Peak learning rate.", 0, 1)
    cooling: float = option(0.6, "Last share of the run, over which the rate falls.", 0, 1)
    weight_decay: float = option(0.05, "Weight decay of the kernels.", 0, 1)
    mosaic: float = option(0.3, "Share of crops made from four images.", 0, 1)
    paste: float = option(0.4, "Share of crops that get outlined objects from other images.", 0, 1)
    box_loss: str = option("nwd-iou", "The loss of the boxes.", choices=BOX_LOSSES)
    width: float = option(0.5, "Channel multiplier of a new network; 1 is the paper's.", 0.125, 2)
    cbam: str = option("8", "Strides of the heads that get CBAM.", choices=CBAM_PLACES)
    pooling: str = option("sppf", "The pyramid-pooling block.", choices=("sppf", "spp"))
    activation: str = option("silu", "`relu` runs faster.", choices=("silu", "relu"))
    reader: float = option(0.0, "Width of a new close reader to give the model.", 0, 4)
    seed: int = option(0, "Seed of the first weights and of every crop.", 0, 2**31)

    def __post_init__(self) -> None:
        check_ranges(self)
        if 1 in (self.batch, self.windows):
            raise InputError("batch and windows cannot be 1, since batch norm needs two samples")
        if self.crop % 32:
            raise InputError(f"crop must be a multiple of 32, not {self.crop}")

    def steps_for(self, images: int) -> int:
        return math.ceil(self.epochs * images / (self.batch or self.windows)) or self.steps

    def progress_at(self, step: int, seconds: float) -> float:
        """Return the share of the run that is done."""
        return min(seconds / 60 / self.minutes if self.minutes else step / self.steps, 1)

    def rate_at(self, step: int, progress: float) -> float:
        """Warm up, hold, then fall linearly to nearly nothing at the end."""
        warm_up = (step + 1) / (200 if self.minutes else min(200, self.steps / 10 + 1))
        cooled = 0.02 + (1 - progress) / self.cooling if self.cooling else 1
        return self.learning_rate * min(warm_up, 1, cooled)


def recipe_from(architecture: str, preset: str, given: dict[str, Any]) -> Recipe:
    """Without a preset, it is one that trains a model further."""
    if not preset and (names := given.keys() & SHAPE_OPTIONS):
        raise InputError(f"--{min(names)} shapes a new network, so it needs --preset scratch")
    presets = PRESETS[architecture]
    if preset and preset not in presets:
        raise InputError(f"{architecture} has no preset {preset}; it has {', '.join(presets)}")
    overruled: dict[str, Any] = {"epochs": 0} if "steps" in given else {}
    values = OWN[architecture] | presets.get(preset, {}) | overruled | given
    recipe = Recipe(**values)
    return replace(recipe, crop=values.get("crop", recipe.input_size + -recipe.input_size % 32))
