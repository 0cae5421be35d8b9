"""The cells and anchors of the three levels that every detector has."""

import torch
from torch import Tensor

STRIDES = (8, 16, 32)
ANCHOR_SIDES_PX = (24.0, 56.0, 128.0)
ANCHOR_SHAPES = ((1.0, 1.0), (0.65, 1.5), (1.5, 0.65))
"""A shoot or leaf may lie any way: each level has a square, an upright and a flat anchor."""
BACKGROUND_LOGIT = -6.0
"""Nearly every anchor is background; starting there avoids a first burst of gradient."""


def cell_grid(height: int, width: int) -> Tensor:
    """Return (cells, 4): each cell's centre x, centre y, stride and anchor side, in pixels."""
    levels = []
    for stride, side in zip(STRIDES, ANCHOR_SIDES_PX, strict=True):
        rows, columns = torch.arange(height // stride), torch.arange(width // stride)
        y, x = torch.meshgrid((rows + 0.5) * stride, (columns + 0.5) * stride, indexing="ij")
        ones = torch.ones_like(x)
        levels.append(torch.stack([x, y, ones * stride, ones * side], -1).flatten(0, 1))
    return torch.cat(levels)


def by_cell(features: Tensor) -> Tensor:
    """Map one level's (B, C, H, W) to (B, cells, C), in the order of `cell_grid`."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def anchor_boxes(offsets: Tensor, grid: Tensor, shapes: Tensor) -> Tensor:
    """Return `xyxy` for (..., 4) shifts and log sizes, rows of the grid and anchor shapes."""
    centre = grid[..., :2] + offsets[..., :2] * grid[..., 2:3]
    size = grid[..., 3:] * shapes * offsets[..., 2:4].clamp(-3, 3).exp()
    return torch.cat([centre - size / 2, centre + size / 2], -1)
