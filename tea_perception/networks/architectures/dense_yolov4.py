"""YOLOv4 for grape diseases, with a dense block in each stage of a shorter CSPDarknet53."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from tea_perception.networks.architectures.box_heads import AnchorHead, BoxNetwork
from tea_perception.networks.layers.blocks import Bottleneck, Conv, Pyramid, doubling
from tea_perception.networks.layers.neck import PathAggregation

RESIDUAL_UNITS = (1, 2, 4, 4, 2)

MishConv = partial(Conv, activation=nn.Mish)


class DenseBlock(nn.Module):
    """Each layer sees the input and every earlier layer (Huang et al. 2017); a 1×1 mixes all."""

    def __init__(self, channels: int, layers: int = 2) -> None:
        super().__init__()
        growth = channels // 2
        self.layers = nn.ModuleList(
            nn.Sequential(MishConv(channels + n * growth, growth), MishConv(growth, growth, 3))
            for n in range(layers)
        )
        self.transition = MishConv(channels + layers * growth, channels)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = torch.cat([x, layer(x)], 1)
        return self.transition(x)


class Stage(nn.Module):
    """Halves the image; then residual units and a dense block run beside a bypass."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        c = inputs
        self.halve, self.bypass = MishConv(c, 2 * c, 3, 2), MishConv(2 * c, c)
        self.main = nn.Sequential(
            MishConv(2 * c, c),
            *(Bottleneck(MishConv(c, c), MishConv(c, c, 3)) for _ in range(units)),
            DenseBlock(c),
        )
        self.mix = MishConv(2 * c, 2 * c)

    def forward(self, x: Tensor) -> Tensor:
        x = self.halve(x)
        return self.mix(torch.cat([self.bypass(x), self.main(x)], 1))


class DenseYoloV4(BoxNetwork, PathAggregation):
    def __init__(self, classes: int, width: float) -> None:
        super().__init__()
        channels = doubling(width, 5)
        c32, _, c128, c256, c512 = channels
        stages = [Stage(c, units) for c, units in zip(channels, RESIDUAL_UNITS, strict=True)]
        self.stage8 = nn.Sequential(MishConv(3, c32, 3), *stages[:3])
        self.stage16 = stages[3]
        self.stage32 = nn.Sequential(
            stages[4], _squeeze(2 * c512, c512, 1), Pyramid(), _squeeze(4 * c512, c512, 1)
        )
        self.from32, self.side16 = MishConv(c512, c256), MishConv(c512, c256)
        self.from16, self.side8 = MishConv(c256, c128), MishConv(c256, c128)
        self.down16, self.down8 = _squeeze(c512, c256, 2), _squeeze(c256, c128, 2)
        self.to16, self.up16 = MishConv(c128, c256, 3, 2), _squeeze(c512, c256, 2)
        self.to32, self.up32 = MishConv(c256, c512, 3, 2), _squeeze(2 * c512, c512, 2)
        self.head = AnchorHead((c128, c256, c512), classes)

    def features(self, x: Tensor) -> Sequence[Tensor]:
        x8 = self.stage8(x)
        x16 = self.stage16(x8)
        return self.aggregate(x8, x16, self.stage32(x16))


def _squeeze(inputs: int, outputs: int, pairs: int) -> nn.Module:
    """A 1×1, then pairs of a widening 3×3 and a narrowing 1×1."""
    layers = [MishConv(inputs, outputs)]
    for _ in range(pairs):
        layers += [MishConv(outputs, 2 * outputs, 3), MishConv(2 * outputs, outputs)]
    return nn.Sequential(*layers)
