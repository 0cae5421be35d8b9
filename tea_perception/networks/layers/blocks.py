"""Layers shared by the architectures."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def standardise(rgb: Tensor) -> Tensor:
    """Map (B, H, W, 3) bytes to (B, 3, H, W) in which the grey of padding is 0."""
    # The cast comes first, because TensorRT can do nothing else with bytes.
    return (rgb.float().permute(0, 3, 1, 2) - 114.0) / 64.0


def constant(values: Any, like: Tensor) -> Tensor:
    """As `like.new_tensor`, which would wait for all the work that is queued on a GPU."""
    return torch.tensor(values, dtype=like.dtype).to(like.device, non_blocking=True)


def doubling(width: float, count: int) -> list[int]:
    """Return the channel counts 32, 64, 128, ... times `width`."""
    return [2 * round(16 * width) * 2**n for n in range(count)]


def upsample(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


def batch_norm(channels: int) -> nn.BatchNorm2d:
    return nn.BatchNorm2d(channels, eps=1e-3, momentum=0.03)


class Conv(nn.Sequential):
    """Convolution, batch norm and an activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        *,
        activation: type[nn.Module] = nn.SiLU,
        dilation: int = 1,
        groups: int = 1,
    ) -> None:
        padding = dilation * (kernel // 2)
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False),
            batch_norm(outputs),
            activation(),
        )


def rectify(network: nn.Module) -> None:
    """Swap each SiLU for a ReLU, which a runtime folds into its convolution, even in integers."""
    for layer in network.modules():
        if isinstance(layer, Conv) and isinstance(layer[2], nn.SiLU):
            layer[2] = nn.ReLU(inplace=True)


class Bottleneck(nn.Sequential):
    """Adds its layers' result to their input."""

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Pyramid(nn.Module):
    """The input beside its max pools of 5, 9 and 13, which three chained 5×5 pools equal."""

    def forward(self, x: Tensor) -> Tensor:
        levels = [x]
        for _ in range(3):
            levels.append(functional.max_pool2d(levels[-1], 5, 1, 2))
        return torch.cat(levels, 1)


class ParallelPyramid(nn.Module):
    """The same from three pools side by side, which is more work."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, *(functional.max_pool2d(x, k, 1, k // 2) for k in (5, 9, 13))], 1)
