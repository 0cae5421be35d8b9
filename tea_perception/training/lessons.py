"""A task's batches and losses, which are all that the training loop knows of it."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.networks.losses.box_losses import box_loss_named
from tea_perception.networks.losses.targets import Raw, Targets
from tea_perception.networks.network import Network
from tea_perception.training.marks import Marks
from tea_perception.training.recipe import Recipe


class Lesson(Protocol):
    @property
    def state(self) -> nn.Module:
        """What the losses carry from step to step. A checkpoint keeps it."""

    def batch(
        self, rngs: Sequence[np.random.Generator], device: torch.device
    ) -> tuple[tuple[Tensor, ...], Any]:
        """Draw a sample with each generator. Return the network's inputs, and the targets."""

    def losses(
        self, network: Network, raw: Raw, targets: Any, remembered: Raw | None
    ) -> dict[str, Tensor]:
        """Return the weighted terms. `remembered` is `raw` as it was before this run."""


class Crops(Protocol):
    def crop(self, rng: np.random.Generator) -> tuple[Pixels, Floats, Marks]: ...


class CropLesson:
    """For the tasks whose samples are square pictures with boxes on them."""

    def __init__(self, crops: Crops, recipe: Recipe) -> None:
        self._crops = crops
        self.state = box_loss_named(recipe.box_loss, recipe.crop)

    def batch(
        self, rngs: Sequence[np.random.Generator], device: torch.device
    ) -> tuple[tuple[Tensor, ...], Targets]:
        images, masks, parts = zip(*map(self._crops.crop, rngs), strict=True)
        marks = Marks.join(parts)
        arrays: dict[str, Any] = {
            "image": np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
            "xyxy": marks.xyxy,
            "category": marks.category,
            "share": marks.share,
            "keypoints": marks.keypoints,
            "mask": np.stack(masks),
        }
        targets: dict[str, Any] = {name: _tensor(array, device) for name, array in arrays.items()}
        return (_tensor(np.stack(images), device),), Targets(**targets)

    def losses(
        self, network: Network, raw: Raw, targets: Targets, remembered: Raw | None
    ) -> dict[str, Tensor]:
        return network.losses(raw, targets._replace(remembered=remembered), self.state)


def _tensor(array: NDArray[Any], device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array).to(device)
    return tensor.float() if tensor.is_floating_point() else tensor
