"""The improved YOLOv7 of Li et al. 2023, for tea diseases: ACmix and a neck of C3 blocks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tea_perception.networks.architectures.box_heads import AnchorHead, BoxNetwork
from tea_perception.networks.layers.acmix import AcMix
from tea_perception.networks.layers.blocks import Bottleneck, Conv, Pyramid, doubling
from tea_perception.networks.layers.neck import PathAggregation


class DeepElan(nn.Module):
    """Two 1×1 branches and every second of four chained 3×3s, concatenated and mixed."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.bypass, self.entry = Conv(inputs, hidden), Conv(inputs, hidden)
        self.first, self.second = (
            nn.Sequential(Conv(hidden, hidden, 3), Conv(hidden, hidden, 3)) for _ in range(2)
        )
        self.mix = Conv(4 * hidden, 4 * hidden)

    def forward(self, x: Tensor) -> Tensor:
        entry = self.entry(x)
        first = self.first(entry)
        return self.mix(torch.cat([self.bypass(x), entry, first, self.second(first)], 1))


class Halve(nn.Module):
    """Max pooling beside a strided convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.pooled = nn.Sequential(nn.MaxPool2d(2), Conv(inputs, half))
        self.strided = nn.Sequential(Conv(inputs, half), Conv(half, half, 3, 2))

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.pooled(x), self.strided(x)], 1)


class SppCspc(nn.Module):
    """Pyramid pooling between convolutions, beside a bypass."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        c = outputs
        self.bypass = Conv(inputs, c)
        self.main = nn.Sequential(
            Conv(inputs, c), Conv(c, c, 3), Conv(c, c), Pyramid(), Conv(4 * c, c), Conv(c, c, 3)
        )
        self.mix = Conv(2 * c, c)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(torch.cat([self.bypass(x), self.main(x)], 1))


class C3(nn.Module):
    """Two 1×1 branches, one through bottlenecks, concatenated and mixed."""

    def __init__(self, inputs: int, outputs: int, depth: int = 2) -> None:
        super().__init__()
        half = outputs // 2
        self.bypass = Conv(inputs, half)
        self.main = nn.Sequential(
            Conv(inputs, half),
            *(Bottleneck(Conv(half, half), Conv(half, half, 3)) for _ in range(depth)),
        )
        self.mix = Conv(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(torch.cat([self.bypass(x), self.main(x)], 1))


class ImprovedYoloV7(BoxNetwork, PathAggregation):
    def __init__(self, classes: int, width: float) -> None:
        super().__init__()
        c32, c64, c128, c256, c512, c1024 = doubling(width, 6)
        self.stage8 = nn.Sequential(
            *(Conv(3, c32, 3), Conv(c32, c64, 3, 2), Conv(c64, c64, 3), Conv(c64, c128, 3, 2)),
            *(DeepElan(c128, c64), Halve(c256, c256), DeepElan(c256, c128)),
        )
        self.stage16 = nn.Sequential(Halve(c512, c512), DeepElan(c512, c256))
        self.stage32 = nn.Sequential(
            Halve(c1024, c1024), DeepElan(c1024, c256), SppCspc(c1024, c512), AcMix(c512)
        )
        self.from32, self.side16, self.down16 = Conv(c512, c256), Conv(c1024, c256), C3(c512, c256)
        self.from16, self.side8, self.down8 = Conv(c256, c128), Conv(c512, c128), C3(c256, c128)
        self.to16, self.up16 = Halve(c128, c256), C3(c512, c256)
        self.to32, self.up32 = Halve(c256, c512), C3(c1024, c512)
        self.head = AnchorHead((c128, c256, c512), classes)

    def features(self, x: Tensor) -> Sequence[Tensor]:
        x8 = self.stage8(x)
        x16 = self.stage16(x8)
        return self.aggregate(x8, x16, self.stage32(x16))
