"""ACmix (Pan et al. 2022): self-attention and convolution from the same three projections."""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = 4
WINDOW = 7
KERNEL = 3


class AcMix(nn.Module):
    """Position enters the attention as a learned bias for each head and offset in the window."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.depth = channels // HEADS
        self.project = nn.Conv2d(channels, 3 * channels, 1, bias=False)
        self.position = nn.Parameter(torch.zeros(HEADS, WINDOW**2))
        self.taps = nn.Linear(3 * HEADS, KERNEL**2 * HEADS, bias=False)
        self.rates = nn.Parameter(torch.ones(2))

    def forward(self, x: Tensor) -> Tensor:
        projected = self.project(x)
        return self.rates[0] * self.attend(projected) + self.rates[1] * self.convolve(projected)

    def attend(self, projected: Tensor) -> Tensor:
        """Let each place attend to the window round it, as far as that lies in the image."""
        query, key, value = projected.chunk(3, 1)
        batch, _, height, width = query.shape
        query = query.reshape(batch, HEADS, self.depth, 1, -1)
        key, value = (
            _windows(part).reshape(batch, HEADS, self.depth, WINDOW**2, -1) for part in (key, value)
        )
        logits = (query * key).sum(2) * self.depth**-0.5 + self.position[..., None]
        outside = _windows(torch.ones_like(projected[:1, :1])) == 0
        weights = logits.masked_fill(outside, -torch.inf).softmax(2)
        return (weights[:, :, None] * value).sum(3).reshape(batch, -1, height, width)

    def convolve(self, projected: Tensor) -> Tensor:
        """Mix the projections into one map for each tap of a kernel; shift the maps and sum."""
        batch, _, height, width = projected.shape
        maps = self.taps.weight @ projected.reshape(batch, 3 * HEADS, -1)
        maps = maps.reshape(batch, KERNEL**2, HEADS * self.depth, height, width)
        maps = functional.pad(maps, [KERNEL // 2] * 4)
        shifted = [
            maps[:, KERNEL * y + x, :, y : y + height, x : x + width]
            for y, x in product(range(KERNEL), repeat=2)
        ]
        return torch.stack(shifted).sum(0)


def _windows(x: Tensor) -> Tensor:
    return functional.unfold(x, WINDOW, padding=WINDOW // 2)
