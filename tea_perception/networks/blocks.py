"""Layers shared by the architectures."""

import torch
from torch import Tensor, nn


class Conv(nn.Sequential):
    """Convolution, batch norm and SiLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
            nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.03),
            nn.SiLU(),
        )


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


class Sppf(nn.Module):
    """Pyramid pooling beside a bypass. Three chained 5×5 pools equal pools of 5, 9 and 13."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.bypass = Conv(inputs, outputs)
        self.entry = Conv(inputs, outputs)
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.reduce = Conv(4 * outputs, outputs)
        self.mix = Conv(2 * outputs, outputs)

    def pyramid(self, x: Tensor) -> Tensor:
        levels = [x]
        for _ in range(3):
            levels.append(self.pool(levels[-1]))
        return torch.cat(levels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(torch.cat([self.bypass(x), self.reduce(self.pyramid(self.entry(x)))], 1))


class Spp(Sppf):
    """The base model's form, with the three pools side by side."""

    def pyramid(self, x: Tensor) -> Tensor:
        return torch.cat([x, *(nn.functional.max_pool2d(x, k, 1, k // 2) for k in (5, 9, 13))], 1)


class Cbam(nn.Module):
    """Channel attention, then spatial attention (Woo et al. 2018).

    The channel weights pool over the whole image, so they depend a little on its size.
    """

    def __init__(self, channels: int, reduction: int = 8) -> None:
        super().__init__()
        hidden = max(channels // reduction, 1)
        self.mlp = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1)
        )
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        peak, mean = x.amax((2, 3), keepdim=True), x.mean((2, 3), keepdim=True)
        x = x * torch.sigmoid(self.mlp(peak) + self.mlp(mean))
        summary = torch.cat([x.amax(1, keepdim=True), x.mean(1, keepdim=True)], 1)
        return x * torch.sigmoid(self.spatial(summary))
