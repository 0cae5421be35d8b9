"""BKW-YOLOv8s for tomato diseases: KernelWarehouse in the backbone, and BAM after it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tea_perception.networks.architectures.box_heads import BoxNetwork, DistributionHead
from tea_perception.networks.layers.attention import Bam
from tea_perception.networks.layers.blocks import Bottleneck, Conv, Pyramid, doubling, upsample
from tea_perception.networks.layers.kernel_warehouse import Warehouse, WarehouseConv


class C2f(nn.Module):
    """Splits the channels, chains units on one half, and mixes both halves with every result."""

    def __init__(self, inputs: int, outputs: int, units: Sequence[nn.Module]) -> None:
        super().__init__()
        self.entry, self.units = Conv(inputs, outputs), nn.ModuleList(units)
        self.mix = Conv((2 + len(units)) * outputs // 2, outputs)

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.entry(x).chunk(2, 1))
        for unit in self.units:
            parts.append(unit(parts[-1]))
        return self.mix(torch.cat(parts, 1))


class Stage(nn.Module):
    """A strided convolution and a C2f. All its 3×3 kernels come from one warehouse."""

    def __init__(self, inputs: int, depth: int) -> None:
        super().__init__()
        # As many cells as the kernels need: 18 to double the channels, and 18 a bottleneck.
        self.warehouse = shared = Warehouse(inputs, 18 * (1 + depth))
        self.halve = WarehouseConv(shared, 2 * inputs, 2)
        units = [
            Bottleneck(WarehouseConv(shared, inputs), WarehouseConv(shared, inputs))
            for _ in range(depth)
        ]
        self.c2f = C2f(2 * inputs, 2 * inputs, units)

    def forward(self, x: Tensor) -> Tensor:
        return self.c2f(self.halve(x))


class BkwYoloV8s(BoxNetwork):
    def __init__(self, classes: int, width: float) -> None:
        super().__init__()
        c32, c64, c128, c256, c512 = doubling(width, 5)
        self.stage8 = nn.Sequential(Conv(3, c32, 3, 2), Stage(c32, 1), Stage(c64, 2))
        self.stage16 = Stage(c128, 2)
        self.stage32 = nn.Sequential(
            Stage(c256, 1), Conv(c512, c256), Pyramid(), Conv(4 * c256, c512)
        )
        self.bam8, self.bam16, self.bam32 = Bam(c128), Bam(c256), Bam(c512)
        self.down16, self.down8 = _fuse(c512 + c256, c256), _fuse(c256 + c128, c128)
        self.to16, self.up16 = Conv(c128, c128, 3, 2), _fuse(c128 + c256, c256)
        self.to32, self.up32 = Conv(c256, c256, 3, 2), _fuse(c256 + c512, c512)
        self.head = DistributionHead((c128, c256, c512), classes)

    def features(self, x: Tensor) -> Sequence[Tensor]:
        x8 = self.stage8(x)
        x16 = self.stage16(x8)
        x32 = self.bam32(self.stage32(x16))
        x16 = self.down16(torch.cat([self.bam16(x16), upsample(x32)], 1))
        x8 = self.down8(torch.cat([self.bam8(x8), upsample(x16)], 1))
        x16 = self.up16(torch.cat([self.to16(x8), x16], 1))
        return x8, x16, self.up32(torch.cat([self.to32(x16), x32], 1))

    def anneal(self, progress: float) -> None:
        for module in self.modules():
            if isinstance(module, Warehouse):
                module.cool(progress)


def _fuse(inputs: int, outputs: int) -> C2f:
    half = outputs // 2
    return C2f(inputs, outputs, [nn.Sequential(Conv(half, half, 3), Conv(half, half, 3))])
