"""What a network gives in training, and what it should have given."""

from typing import NamedTuple

from torch import Tensor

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
