"""The improved YOLOv7-tiny of Hong et al. 2024, with keypoint and mask heads added."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_perception.grades import GRADES, KEYPOINTS
from tea_perception.networks.blocks import Cbam, Conv, Elan, Spp, Sppf

STRIDES = (8, 16, 32)
ANCHOR_SIDES_PX = (24.0, 56.0, 128.0)
ANCHOR_SHAPES = ((1.0, 1.0), (0.65, 1.5), (1.5, 0.65))
"""A shoot may lie in any direction: each level has a square, an upright and a flat anchor."""
MASK_STRIDE = 2

_PER_ANCHOR = 5 + len(GRADES)
_PER_KEYPOINT = 5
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
        # Nearly every anchor is background; starting there avoids a first burst of gradient.
        self.out.bias.data[4:_BOX_CHANNELS:_PER_ANCHOR] = -6.0

    def forward(self, x: Tensor) -> Tensor:
        return self.out(self.hidden(self.attention(x))).permute(0, 2, 3, 1).flatten(1, 2)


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
        return self.out(self.fine(fine) + _upsample(self.coarse(coarse)))[:, 0]


class ImprovedYoloV7Tiny(nn.Module):
    """`width` scales every channel count; 1.0 is the published network.

    `cbam` lists the strides of the heads that get attention. The base model has none, and `spp`.
    """

    def __init__(self, width: float = 0.5, cbam: str = "8", pooling: str = "sppf") -> None:
        super().__init__()
        pyramid = Sppf if pooling == "sppf" else Spp
        c32, c64, c128, c256, c512 = (max(round(c * width), 4) for c in (32, 64, 128, 256, 512))
        self.stage4 = nn.Sequential(Conv(3, c32, 3, 2), Conv(c32, c64, 3, 2), Elan(c64, c64))
        self.stage8 = nn.Sequential(nn.MaxPool2d(2), Elan(c64, c128))
        self.stage16 = nn.Sequential(nn.MaxPool2d(2), Elan(c128, c256))
        self.stage32 = nn.Sequential(nn.MaxPool2d(2), Elan(c256, c512), pyramid(c512, c256))
        self.from32, self.side16 = Conv(c256, c128), Conv(c256, c128)
        self.down16 = Elan(2 * c128, c128)
        self.from16, self.side8 = Conv(c128, c64), Conv(c128, c64)
        self.down8 = Elan(2 * c64, c64)
        self.to16, self.up16 = Conv(c64, c128, 3, 2), Elan(2 * c128, c128)
        self.to32, self.up32 = Conv(c128, c256, 3, 2), Elan(2 * c256, c256)
        self.heads = nn.ModuleList(
            Head(channels, str(stride) in cbam.split(","))
            for channels, stride in zip((c64, c128, c256), STRIDES, strict=True)
        )
        self.mask = MaskHead(c64, c64)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Map (B, H, W, 3) bytes to (B, cells, channels) raw outputs and (B, H/2, W/2) logits.

        H and W are multiples of 32. Cells run by level, then row, then column.
        """
        x4 = self.stage4((rgb.permute(0, 3, 1, 2).float() - 114.0) / 64.0)
        x8 = self.stage8(x4)
        x16 = self.stage16(x8)
        x32 = self.stage32(x16)
        x16 = self.down16(torch.cat([self.side16(x16), _upsample(self.from32(x32))], 1))
        x8 = self.down8(torch.cat([self.side8(x8), _upsample(self.from16(x16))], 1))
        x16 = self.up16(torch.cat([self.to16(x8), x16], 1))
        x32 = self.up32(torch.cat([self.to32(x16), x32], 1))
        levels = [head(x) for head, x in zip(self.heads, (x8, x16, x32), strict=True)]
        return torch.cat(levels, 1), self.mask(x4, x8)


def cell_grid(height: int, width: int) -> Tensor:
    """Return (cells, 4): each cell's centre x, centre y, stride and anchor side, in pixels."""
    levels = []
    for stride, side in zip(STRIDES, ANCHOR_SIDES_PX, strict=True):
        rows, columns = torch.arange(height // stride), torch.arange(width // stride)
        y, x = torch.meshgrid((rows + 0.5) * stride, (columns + 0.5) * stride, indexing="ij")
        ones = torch.ones_like(x)
        levels.append(torch.stack([x, y, ones * stride, ones * side], -1).flatten(0, 1))
    return torch.cat(levels)


def score_logits(raw: Tensor) -> Tensor:
    """Return (..., cells, anchors): how sure each anchor is that it holds a shoot."""
    return raw[..., 4:_BOX_CHANNELS:_PER_ANCHOR]


def decode(raw: Tensor, grid: Tensor, anchor: Tensor) -> Candidates:
    """Decode anchor number `anchor` (N,) of the cells `raw` (N, channels) at `grid` (N, 4)."""
    own = raw.gather(1, anchor[:, None] * _PER_ANCHOR + torch.arange(_PER_ANCHOR).to(anchor))
    cell_xy, stride, side = grid[:, :2], grid[:, 2:3], grid[:, 3:]
    centre = cell_xy + own[:, :2] * stride
    size = side * raw.new_tensor(ANCHOR_SHAPES)[anchor] * own[:, 2:4].clamp(-3, 3).exp()
    points = raw[:, _BOX_CHANNELS:].reshape(-1, len(KEYPOINTS), _PER_KEYPOINT)
    reach = side / 4
    origin = torch.cat([cell_xy, torch.zeros_like(side)], 1)
    return Candidates(
        xyxy=torch.cat([centre - size / 2, centre + size / 2], 1),
        grade_logits=own[:, 5:],
        keypoints_xyz=origin[:, None] + points[..., :3] * reach[:, None],
        visible_logits=points[..., 3],
        spread_px=points[..., 4].clamp(-4, 3).exp() * reach,
    )


def _upsample(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)
