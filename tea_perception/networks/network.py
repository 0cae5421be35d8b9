"""What the training loop, the exporter and the torch back end need of an architecture."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from tea_perception.networks.losses.box_losses import BoxLoss
from tea_perception.networks.losses.targets import Raw, Targets


class Network(nn.Module):
    """`forward` maps (B, H, W, 3) bytes, with H and W multiples of 32, to `Raw` outputs."""

    OUTPUTS: ClassVar[tuple[str, ...]] = ("xyxy", "class_scores")
    """The names of what `candidates` returns."""
    FREE_AXES: ClassVar[dict[str, dict[int, str]]] = {"rgb": {1: "height", 2: "width"}}
    """The axes of each input whose size an exported model leaves open."""
    BFLOAT16_ON_CPU: ClassVar[bool] = True
    """Whether it trains faster so, on a CPU that has the instructions."""

    def __init__(self, classes: int = 0, width: float = 1.0) -> None:
        super().__init__()
        self.reader: Network | None = None
        """A second network that is stored with this one, and runs on what it finds."""

    @classmethod
    def described_by(cls, classes: int, width: float, cbam: str, pooling: str) -> "Network":
        """Return one with random weights. An architecture ignores the choices that it lacks."""
        return cls(classes, width)

    def example_inputs(self) -> dict[str, Tensor]:
        """Return arguments for `candidates`, in order, under the names that a back end takes."""
        return {
            "rgb": torch.zeros(1, 96, 128, 3, dtype=torch.uint8),
            "threshold": torch.tensor(0.0),
        }

    def losses(self, raw: Raw, targets: Targets, box_loss: BoxLoss) -> dict[str, Tensor]:
        """Return the weighted terms, whose sum is the loss."""
        raise NotImplementedError

    def candidates(self, rgb: Tensor, threshold: Tensor, /) -> tuple[Tensor, ...]:
        """Return what scores at least the threshold in one image, before suppression."""
        raise NotImplementedError

    def anneal(self, progress: float) -> None:
        """Follow any schedule of the architecture's own. `progress` runs from 0 to 1."""
