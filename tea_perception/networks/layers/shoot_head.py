"""The shoot network's heads: boxes, grades, keypoints and a mask."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.networks.layers.anchors import (
    ANCHOR_SHAPES,
    BACKGROUND_LOGIT,
    anchor_boxes,
    by_cell,
)
from tea_perception.networks.layers.attention import Cbam
from tea_perception.networks.layers.blocks import Conv, constant, upsample

MASK_STRIDE = 2

_PER_ANCHOR = 5 + len(GRADES)
_PER_KEYPOINT = 5
_REACH = 0.25
"""The unit of a keypoint's shift, in sides of its level's anchor."""
_BOX_CHANNELS = len(ANCHOR_SHAPES) * _PER_ANCHOR


class Candidates(NamedTuple):
    """Decoded outputs of N anchors, in input pixels whose origin is the image's corner."""

    xyxy: Tensor  # (N, 4)
    grade_logits: Tensor  # (N, 4)
    keypoints_xyz: Tensor  # (N, 5, 3); z is depth behind the shoot's body, in pixel widths
    visible_logits: Tensor  # (N, 5)
    spread_px: Tensor  # (N, 5): the expected absolute error of each coordinate


class Head(nn.Module):
    """One level's outputs: a box, a score and a grade an anchor, and keypoints a cell."""

    def __init__(self, channels: int, attention: bool) -> None:
        super().__init__()
        self.attention = Cbam(channels) if attention else nn.Identity()
        self.hidden = Conv(channels, 3 * channels, 3)
        self.out = nn.Conv2d(3 * channels, _BOX_CHANNELS + len(KEYPOINTS) * _PER_KEYPOINT, 1)
        nn.init.normal_(self.out.weight, std=0.01)
        assert self.out.bias is not None
        self.out.bias.data[4:_BOX_CHANNELS:_PER_ANCHOR] = BACKGROUND_LOGIT

    def forward(self, x: Tensor) -> Tensor:
        return by_cell(self.out(self.hidden(self.attention(x))))


class MaskHead(nn.Module):
    """Shoot-or-background logits at stride 2, computed at stride 4."""

    def __init__(self, fine: int, coarse: int, hidden: int = 16) -> None:
        super().__init__()
        self.fine = Conv(fine, hidden)
        self.coarse = Conv(coarse, hidden)
        self.out = nn.Sequential(
            Conv(hidden, hidden, 3), nn.Conv2d(hidden, 4, 1), nn.PixelShuffle(2)
        )

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        return self.out(self.fine(fine) + upsample(self.coarse(coarse)))[:, 0]


def score_logits(raw: Tensor) -> Tensor:
    """Return (..., cells, anchors): how sure each anchor is that it holds a shoot."""
    return raw[..., 4:_BOX_CHANNELS:_PER_ANCHOR]


def all_boxes(raw: Tensor, grid: Tensor) -> Tensor:
    """Return (..., cells, anchors, 4) `xyxy`."""
    offsets = raw[..., :_BOX_CHANNELS].unflatten(-1, (-1, _PER_ANCHOR))
    return anchor_boxes(offsets, grid[:, None], constant(ANCHOR_SHAPES, raw))


def decode(raw: Tensor, grid: Tensor, anchor: Tensor) -> Candidates:
    """Decode anchor number `anchor` (N,) of the cells `raw` (N, channels) at `grid` (N, 4)."""
    own = raw.gather(
        1, anchor[:, None] * _PER_ANCHOR + torch.arange(_PER_ANCHOR, device=raw.device)
    )
    points = _points(raw)
    return Candidates(
        xyxy=anchor_boxes(own, grid, constant(ANCHOR_SHAPES, raw)[anchor]),
        grade_logits=own[:, 5:],
        keypoints_xyz=keypoints_at(raw, grid),
        visible_logits=points[..., 3],
        spread_px=points[..., 4].clamp(-4, 3).exp() * _REACH * grid[:, 3:],
    )


def keypoints_at(raw: Tensor, grid: Tensor) -> Tensor:
    """Return (..., 5, 3) for the cells `raw` (..., channels) at `grid` (..., 4)."""
    origin = torch.cat([grid[..., :2], torch.zeros_like(grid[..., 3:])], -1)
    return origin[..., None, :] + _points(raw)[..., :3] * _REACH * grid[..., None, 3:]


def _points(raw: Tensor) -> Tensor:
    return raw[..., _BOX_CHANNELS:].reshape(*raw.shape[:-1], len(KEYPOINTS), _PER_KEYPOINT)
