"""The path through a detector's neck."""

import torch
from torch import Tensor, nn

from tea_perception.networks.layers.blocks import upsample


class PathAggregation:
    """PANet (Liu et al. 2018), for a network that has these layers, each named by its stride.

    Going down, `from` narrows the coarser level, `side` narrows the backbone's, and `down` mixes
    them. Going up again, `to` halves the finer level, and `up` mixes it in.
    """

    from32: nn.Module
    side16: nn.Module
    down16: nn.Module
    from16: nn.Module
    side8: nn.Module
    down8: nn.Module
    to16: nn.Module
    up16: nn.Module
    to32: nn.Module
    up32: nn.Module

    def aggregate(self, x8: Tensor, x16: Tensor, x32: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x16 = self.down16(torch.cat([self.side16(x16), upsample(self.from32(x32))], 1))
        x8 = self.down8(torch.cat([self.side8(x8), upsample(self.from16(x16))], 1))
        x16 = self.up16(torch.cat([self.to16(x8), x16], 1))
        return x8, x16, self.up32(torch.cat([self.to32(x16), x32], 1))
