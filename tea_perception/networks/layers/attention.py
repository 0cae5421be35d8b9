"""Layers that weigh channels and places."""

import torch
from torch import Tensor, nn

from tea_perception.networks.layers.blocks import Conv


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


class Bam(nn.Module):
    """`F + F · sigmoid(channel(F) + spatial(F))` (Park et al. 2018)."""

    def __init__(self, channels: int, reduction: int = 16, dilation: int = 4) -> None:
        super().__init__()
        hidden = max(channels // reduction, 4)
        self.mlp = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1)
        )
        self.norm = nn.BatchNorm2d(channels)
        self.spatial = nn.Sequential(
            Conv(channels, hidden, activation=nn.ReLU),
            *(Conv(hidden, hidden, 3, activation=nn.ReLU, dilation=dilation) for _ in range(2)),
            Conv(hidden, 1, activation=nn.Identity),
        )

    def forward(self, x: Tensor) -> Tensor:
        # Spread over the image first, since batch norm refuses a lone value in a batch of one.
        channel = self.norm(self.mlp(x.mean((2, 3), keepdim=True)).expand_as(x))
        return x + x * torch.sigmoid(channel + self.spatial(x))
