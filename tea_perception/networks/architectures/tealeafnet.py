"""CBAM-TealeafNet: a shortened MobileNetV3-Large with CBAM, fed by Haar wavelets."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tea_perception.networks.layers.attention import Cbam
from tea_perception.networks.layers.blocks import Conv, standardise
from tea_perception.networks.layers.wavelet import haar
from tea_perception.networks.losses.box_losses import BoxLoss
from tea_perception.networks.losses.class_losses import focal_loss
from tea_perception.networks.losses.targets import Raw, Targets
from tea_perception.networks.network import Network


class Unit(NamedTuple):
    kernel: int
    expanded: int
    outputs: int
    cbam: bool
    activation: type[nn.Module]


STAGES = (
    (Unit(3, 16, 16, False, nn.ReLU), Unit(3, 64, 24, False, nn.ReLU)),
    (Unit(3, 72, 24, False, nn.ReLU), Unit(5, 72, 40, True, nn.ReLU)),
    (*[Unit(5, 120, 40, True, nn.ReLU)] * 2, Unit(3, 240, 80, False, nn.Hardswish)),
    (
        Unit(3, 200, 80, False, nn.Hardswish),
        Unit(3, 480, 112, True, nn.Hardswish),
        Unit(3, 672, 112, True, nn.Hardswish),
        Unit(5, 672, 160, True, nn.Hardswish),
    ),
    (Unit(5, 960, 160, True, nn.Hardswish),),
)
"""The last unit of each but the last stage halves the image."""
FUSIONS = 3
_BANDS = 12


class InvertedResidual(nn.Sequential):
    """Widen, filter each channel, attend, and narrow (Howard et al. 2019)."""

    def __init__(self, inputs: int, unit: Unit, stride: int) -> None:
        wide, activation = unit.expanded, unit.activation
        super().__init__(
            Conv(inputs, wide, activation=activation) if wide != inputs else nn.Identity(),
            Conv(wide, wide, unit.kernel, stride, activation=activation, groups=wide),
            Cbam(wide, reduction=4) if unit.cbam else nn.Identity(),
            Conv(wide, unit.outputs, activation=nn.Identity),
        )
        self.residual = stride == 1 and inputs == unit.outputs

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x) if self.residual else super().forward(x)


class TealeafNet(Network):
    BFLOAT16_ON_CPU = False  # Its depthwise convolutions would take twice as long.

    def __init__(self, classes: int, width: float) -> None:
        super().__init__()

        def scaled(channels: int) -> int:
            return max(round(channels * width / 4), 1) * 4

        channels = scaled(16)
        self.stem = Conv(_BANDS, channels, 3, activation=nn.Hardswish)
        self.stages, self.fusions = nn.ModuleList(), nn.ModuleList()
        for number, units in enumerate(STAGES, 1):
            stage = nn.Sequential()
            for place, unit in enumerate(units, 1):
                unit = unit._replace(expanded=scaled(unit.expanded), outputs=scaled(unit.outputs))
                halves = place == len(units) and number < len(STAGES)
                stage.append(InvertedResidual(channels, unit, 2 if halves else 1))
                channels = unit.outputs
            self.stages.append(stage)
            if number <= FUSIONS:
                self.fusions.append(Conv(_BANDS, channels, 3, activation=nn.Hardswish))
                channels *= 2
        self.widen = Conv(channels, scaled(960), activation=nn.Hardswish)
        self.head = nn.Sequential(
            nn.Linear(scaled(960), scaled(1280)), nn.Hardswish(), nn.Linear(scaled(1280), classes)
        )

    def forward(self, rgb: Tensor) -> Raw:
        """Return the (B, classes) logits."""
        bands = haar(standardise(rgb))
        x = self.stem(bands)
        for number, stage in enumerate(self.stages):
            x = stage(x)
            if number < FUSIONS:
                bands = haar(bands[:, :3])
                x = torch.cat([x, self.fusions[number](bands)], 1)
        return (self.head(self.widen(x).mean((2, 3))),)

    def losses(self, raw: Raw, targets: Targets, box_loss: BoxLoss) -> dict[str, Tensor]:
        return {"focal": focal_loss(raw[0][targets.image], targets.category).mean()}

    def candidates(self, rgb: Tensor, threshold: Tensor) -> tuple[Tensor, ...]:
        """Return one box, which covers any image, if its best class passes the threshold."""
        scores = self(rgb)[0].softmax(1)
        rows = torch.nonzero(scores.amax(1) >= threshold)[:, 0]
        return scores.new_tensor([[0, 0, 1e6, 1e6]])[rows], scores[rows]
