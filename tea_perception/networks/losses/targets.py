"""What a network gives in training, and what it should have given."""

from typing import NamedTuple

import torch
from torch import Tensor

Raw = tuple[Tensor, ...]


class Certainty(NamedTuple):
    """How far the N labels of a batch of shoots can be trusted."""

    chance: Tensor  # (N,) that it is a shoot
    boxed: Tensor  # (N,) whether its box is known
    graded: Tensor  # (N,) whether its grade is
    judged: Tensor  # (B, H/2, W/2): whether a find here that has no label is false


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
    certainty: Certainty | None = None

    def certain(self) -> Certainty:
        """Without a `certainty`, everything is known."""
        if self.certainty:
            return self.certainty
        known, judged = (torch.ones_like(x, dtype=torch.bool) for x in (self.share, self.mask))
        return Certainty(known.float(), known, known, judged)
