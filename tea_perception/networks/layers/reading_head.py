"""What the close reader's outputs mean."""

from typing import NamedTuple

import torch
from torch import Tensor

from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.core.reader_config import Window

MAP_STRIDE = 4
MAPS = 3
"""For each keypoint and cell: a logit, and the way from the cell to the keypoint in x and y."""
VERDICTS = 3
"""For each keypoint: its depth, whether it shows, and its spread."""
_PEAK_PX = 7.0


class Decoded(NamedTuple):
    """Of N windows, in their pixels."""

    score_logit: Tensor  # (N,)
    grade_logits: Tensor  # (N, 4)
    keypoints_xyz: Tensor  # (N, 5, 3)
    visible_logits: Tensor  # (N, 5)
    spread_px: Tensor  # (N, 5)

    def outputs(self) -> dict[str, Tensor]:
        """Return what a back end gives, by name."""
        return {
            "score": self.score_logit.sigmoid(),
            "grade_probabilities": self.grade_logits.softmax(1),
            "keypoints_xyz": self.keypoints_xyz,
            "visible": self.visible_logits.sigmoid(),
            "spread_px": self.spread_px,
        }


def cell_centres(window: Window, like: Tensor) -> Tensor:
    """Return (2, cells): x and y."""
    x, y = (
        torch.arange(MAP_STRIDE / 2, side, MAP_STRIDE, device=like.device)
        for side in window.size_xy
    )
    return torch.stack(torch.meshgrid(x, y, indexing="xy")).flatten(1).to(like)


def votes(window: Window, maps: Tensor) -> Tensor:
    """Return (N, 5, 2, cells): where each cell puts each keypoint."""
    return cell_centres(window, maps) + MAP_STRIDE * maps[:, :, 1:]


def decode(window: Window, maps: Tensor, verdicts: Tensor) -> Decoded:
    """A keypoint is the mean vote round its map's highest peak. Rival peaks widen its spread."""
    heat, cells = maps[:, :, 0].detach().softmax(2), cell_centres(window, maps)
    peak = cells.T[heat.argmax(2)]
    apart_px = (cells - peak[..., None]).square().sum(2).sqrt()
    weight = heat * (apart_px < _PEAK_PX)
    xy = (votes(window, maps) * weight[:, :, None]).sum(3) / weight.sum(2, keepdim=True)
    own = verdicts[:, 1 + len(GRADES) :].reshape(-1, len(KEYPOINTS), VERDICTS)
    return Decoded(
        score_logit=verdicts[:, 0],
        grade_logits=verdicts[:, 1 : 1 + len(GRADES)],
        keypoints_xyz=torch.cat([xy, own[..., :1] * window.span_px / 2], 2),
        visible_logits=own[..., 1],
        spread_px=own[..., 2].clamp(-3, 3).exp() * (heat * apart_px).sum(2).clamp(min=1) / 2,
    )
