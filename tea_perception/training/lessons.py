"""A task's batches and losses, which are all that the training loop knows of it."""

from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from tea_perception.core.arrays import Pixels
from tea_perception.core.reader_config import Window
from tea_perception.labels.marks import Marks
from tea_perception.networks.losses.box_losses import box_loss_named
from tea_perception.networks.losses.reading_loss import WindowTargets, reading_loss
from tea_perception.networks.losses.targets import Raw, Targets
from tea_perception.networks.network import Network
from tea_perception.training.recipe import Recipe
from tea_perception.training.samples.bank import Bank
from tea_perception.training.samples.resampling import sent
from tea_perception.training.samples.shoot_crops import ShootCrops
from tea_perception.training.samples.windows import Windows


class Lesson(Protocol):
    @property
    def state(self) -> nn.Module:
        """What the losses carry from step to step. A checkpoint keeps it."""

    def batch(self, step: int, count: int, rng: np.random.Generator) -> tuple[Tensor, Any]:
        """Return the network's input and the targets, on the device that trains."""

    def losses(
        self, network: Network, raw: Raw, targets: Any, remembered: Raw | None
    ) -> dict[str, Tensor]:
        """Return the weighted terms. `remembered` is `raw` as it was before this run."""


class _BoxLesson:
    def __init__(self, recipe: Recipe) -> None:
        self.state = box_loss_named(recipe.box_loss, recipe.crop)

    def losses(
        self, network: Network, raw: Raw, targets: Targets, remembered: Raw | None
    ) -> dict[str, Tensor]:
        return network.losses(raw, targets._replace(remembered=remembered), self.state)


class Crops(Protocol):
    def crop(self, rng: np.random.Generator) -> tuple[Pixels, Marks]: ...


class DiseaseLesson(_BoxLesson):
    def __init__(self, crops: Crops, recipe: Recipe, device: torch.device) -> None:
        super().__init__(recipe)
        self._crops, self._device = crops, device

    def batch(self, step: int, count: int, rng: np.random.Generator) -> tuple[Tensor, Targets]:
        images, parts = zip(*(self._crops.crop(rng) for _ in range(count)), strict=True)
        marks, image = Marks.join(parts), np.repeat(np.arange(count), list(map(len, parts)))
        arrays = np.stack(images), image, marks.xyxy, marks.category, marks.share, marks.keypoints
        rgb, image_, xyxy, category, share, points = (sent(a, self._device) for a in arrays)
        return rgb, Targets(image_, xyxy, category, share, points, torch.empty(0))


class ShootLesson(_BoxLesson):
    def __init__(self, bank: Bank, recipe: Recipe) -> None:
        super().__init__(recipe)
        self._bank, self._crops = bank, ShootCrops(bank, recipe)

    def batch(self, step: int, count: int, rng: np.random.Generator) -> tuple[Tensor, Targets]:
        self._bank.advance(step)
        return self._crops.batch(count, rng)


class ReaderLesson:
    def __init__(self, bank: Bank, window: Window) -> None:
        self._bank, self._window, self._windows = bank, window, Windows(bank, window)
        self.state = nn.Module()

    def batch(
        self, step: int, count: int, rng: np.random.Generator
    ) -> tuple[Tensor, WindowTargets]:
        self._bank.advance(step)
        return self._windows.batch(count, rng)

    def losses(
        self, network: Network, raw: Raw, targets: WindowTargets, remembered: Raw | None
    ) -> dict[str, Tensor]:
        return reading_loss(self._window, raw, targets, remembered)
