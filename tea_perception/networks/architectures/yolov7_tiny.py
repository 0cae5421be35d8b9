"""The improved YOLOv7-tiny of Hong et al. 2024, with keypoint and mask heads added."""

import torch
from torch import Tensor, nn

from tea_perception.networks.layers.anchors import STRIDES, cell_grid
from tea_perception.networks.layers.blocks import Conv, ParallelPyramid, Pyramid, standardise
from tea_perception.networks.layers.neck import PathAggregation
from tea_perception.networks.layers.shoot_head import Head, MaskHead, decode, score_logits
from tea_perception.networks.losses.box_losses import BoxLoss
from tea_perception.networks.losses.shoot_loss import shoot_loss
from tea_perception.networks.losses.targets import Raw, Targets
from tea_perception.networks.network import Network


class Elan(nn.Module):
    """Two 1×1 branches and two chained 3×3s, concatenated and mixed (Wang et al. 2022)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        hidden = outputs // 2
        self.bypass = Conv(inputs, hidden)
        self.entry = Conv(inputs, hidden)
        self.first = Conv(hidden, hidden, 3)
        self.second = Conv(hidden, hidden, 3)
        self.mix = Conv(4 * hidden, outputs)

    def forward(self, x: Tensor) -> Tensor:
        entry = self.entry(x)
        first = self.first(entry)
        return self.mix(torch.cat([self.bypass(x), entry, first, self.second(first)], 1))


class Spp(nn.Module):
    """Pyramid pooling beside a bypass."""

    def __init__(self, inputs: int, outputs: int, pyramid: nn.Module) -> None:
        super().__init__()
        self.bypass = Conv(inputs, outputs)
        self.entry = Conv(inputs, outputs)
        self.pyramid = pyramid
        self.reduce = Conv(4 * outputs, outputs)
        self.mix = Conv(2 * outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(torch.cat([self.bypass(x), self.reduce(self.pyramid(self.entry(x)))], 1))


class ImprovedYoloV7Tiny(Network, PathAggregation):
    """`width` scales every channel count; 1.0 is the published network.

    `cbam` lists the strides of the heads that get attention. The base model has none, and `spp`.
    """

    OUTPUTS = (
        "xyxy",
        "score",
        "grade_probabilities",
        "keypoints_xyz",
        "visible",
        "spread_px",
        "mask_logits",
    )

    @classmethod
    def described_by(cls, classes: int, width: float, cbam: str, pooling: str) -> Network:
        return cls(width, cbam, pooling)

    def __init__(self, width: float = 0.5, cbam: str = "8", pooling: str = "sppf") -> None:
        super().__init__()
        pyramid = Pyramid() if pooling == "sppf" else ParallelPyramid()
        c32, c64, c128, c256, c512 = (max(round(c * width), 4) for c in (32, 64, 128, 256, 512))
        self.stage4 = nn.Sequential(Conv(3, c32, 3, 2), Conv(c32, c64, 3, 2), Elan(c64, c64))
        self.stage8 = nn.Sequential(nn.MaxPool2d(2), Elan(c64, c128))
        self.stage16 = nn.Sequential(nn.MaxPool2d(2), Elan(c128, c256))
        self.stage32 = nn.Sequential(nn.MaxPool2d(2), Elan(c256, c512), Spp(c512, c256, pyramid))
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

    def forward(self, rgb: Tensor) -> Raw:
        """Map (B, H, W, 3) bytes to (B, cells, channels) raw outputs and (B, H/2, W/2) logits.

        H and W are multiples of 32. Cells run by level, then row, then column.
        """
        x4 = self.stage4(standardise(rgb))
        x8 = self.stage8(x4)
        x16 = self.stage16(x8)
        x8, x16, x32 = self.aggregate(x8, x16, self.stage32(x16))
        levels = [head(x) for head, x in zip(self.heads, (x8, x16, x32), strict=True)]
        return torch.cat(levels, 1), self.mask(x4, x8)

    def losses(self, raw: Raw, targets: Targets, box_loss: BoxLoss) -> dict[str, Tensor]:
        return shoot_loss(raw[0], raw[1], targets, box_loss)

    def candidates(self, rgb: Tensor, threshold: Tensor) -> tuple[Tensor, ...]:
        """Decode only the cells whose best anchor passes the threshold."""
        raw, mask_logits = self(rgb)
        logit, anchor = score_logits(raw[0]).max(1)
        score = logit.sigmoid()
        cells = torch.nonzero(score >= threshold)[:, 0]
        grid = cell_grid(rgb.shape[1], rgb.shape[2]).to(raw.device)
        found = decode(raw[0, cells], grid[cells], anchor[cells])
        return (
            found.xyxy,
            score[cells],
            found.grade_logits.softmax(1),
            found.keypoints_xyz,
            found.visible_logits.sigmoid(),
            found.spread_px,
            mask_logits[0],
        )
