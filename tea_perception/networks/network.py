"""What the training loop, the exporter and the torch back end need of an architecture."""

from typing import ClassVar, NamedTuple

from torch import Tensor, nn

from tea_perception.models.model_info import ModelInfo
from tea_perception.networks.losses.box_losses import BoxLoss

Raw = tuple[Tensor, ...]


class Targets(NamedTuple):
    """The N labels of a batch. NaN marks what is missing. A classifier has one an image."""

    image: Tensor  # (N,) index into the batch
    xyxy: Tensor  # (N, 4)
    category: Tensor  # (N,) index into the model's classes
    share: Tensor  # (N,) of the object that shows
    keypoints: Tensor  # (N, 5, 4): x, y, depth behind the body in pixel widths, visible
    mask: Tensor  # (B, H/2, W/2) in 0..1
    remembered: Raw | None = None
    """The outputs of the network as it was before this run, to stand in for missing labels."""


class Network(nn.Module):
    """`forward` maps (B, H, W, 3) bytes, with H and W multiples of 32, to `Raw` outputs."""

    OUTPUTS: ClassVar[tuple[str, ...]] = ("xyxy", "class_scores")
    """The names of what `candidates` returns."""
    BFLOAT16_ON_CPU: ClassVar[bool] = True
    """Whether it trains faster so, on a CPU that has the instructions."""

    @classmethod
    def described_by(cls, info: ModelInfo) -> "Network":
        """Return one with random weights."""
        return cls(len(info.classes), info.width)

    def losses(self, raw: Raw, targets: Targets, box_loss: BoxLoss) -> dict[str, Tensor]:
        """Return the weighted terms, whose sum is the loss."""
        raise NotImplementedError

    def candidates(self, rgb: Tensor, threshold: Tensor) -> tuple[Tensor, ...]:
        """Return what scores at least the threshold in one image, before suppression."""
        raise NotImplementedError

    def anneal(self, progress: float) -> None:
        """Follow any schedule of the architecture's own. `progress` runs from 0 to 1."""
