"""What another camera, cultivar or hour would do to a batch of pictures."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from tea_perception.core.arrays import Bools, Floats
from tea_perception.training.samples.resampling import sent

_LUMA = np.array([0.299, 0.587, 0.114])
_GREY_AXIS = np.ones(3) / np.sqrt(3)
_PURPLE_SHARES, _YELLOW_SHARES = (0.27, 0.06), (0.15, 0.03)
"""Of real and of simulated samples. The real photographs show only green shoots."""
_REAL_STRENGTH = (0.3, 1.2)
"""There are few real pictures, and none must be known by its light."""
_GHOST_SHARE, _MOST_GHOST = 0.3, 0.25
"""Some strongly changed samples get a faint copy of another, as clutter."""


def relit(rgb: Tensor, simulated: Bools, rng: np.random.Generator) -> Tensor:
    """Map (B, 3, H, W) values to the (B, H, W, 3) that a network takes, both from 0 to 255."""
    count = len(rgb)
    strength = np.where(simulated, rng.random(count) ** 1.5, rng.uniform(*_REAL_STRENGTH, count))

    def normal(sigma: float, columns: int = 1) -> Floats:
        return rng.normal(0, sigma, (count, columns)) * strength[:, None]

    def sometimes(share: float, low: float, high: float) -> Floats:
        return (rng.uniform(low, high, count) * (rng.random(count) < share * strength))[:, None]

    def each(values: Floats) -> Tensor:
        return sent(values, rgb.device)[..., None, None]

    def some(values: Floats) -> tuple[Tensor, Tensor]:
        rows = np.flatnonzero(values)
        return sent(rows, rgb.device), each(values[rows])

    saturation = np.exp(normal(0.3))[..., None]
    hue = Rotation.from_rotvec(_GREY_AXIS * normal(0.13)).as_matrix()
    mixing = hue @ (saturation * np.eye(3) + (1 - saturation) * _LUMA) @ _cultivars(simulated, rng)
    mixing = each(mixing / 255)
    x = rgb.lerp(rgb.roll(1, 0), each(sometimes(_GHOST_SHARE, 0, _MOST_GHOST)))
    x = (
        (mixing[:, :, 0] * x[:, :1])
        .addcmul_(mixing[:, :, 1], x[:, 1:2])
        .addcmul_(mixing[:, :, 2], x[:, 2:])
    )
    haze = rng.uniform(-0.08, 0.16, (count, 1)) * strength[:, None]
    gains = 255 * (1 - haze) * np.exp(normal(0.2) + normal(0.06, 3))
    x = x.clamp_(0, 1).pow_(each(np.exp(normal(0.24)))).mul_(each(gains)).add_(each(255 * haze))
    # Below 0 it sharpens, as phones do.
    rows, amount = some(sometimes(0.9, -1.2, 1))
    x[rows] = x[rows].lerp_(
        functional.avg_pool2d(x[rows], 3, 1, 1, count_include_pad=False), amount
    )
    rows, amount = some(sometimes(0.6, 1, 7))
    grain = torch.Generator(x.device).manual_seed(int(rng.integers(2**31)))
    x[rows] += amount * torch.randn((len(rows), *x.shape[1:]), generator=grain, device=x.device)
    return x.clamp_(0, 255).permute(0, 2, 3, 1).contiguous()


def flat_colours(count: int, rng: np.random.Generator) -> Floats:
    """Return (count, 3) for things that hide part of a view, such as a tool or a hood."""
    return rng.random((count, 1)) ** 2 * 200 + rng.uniform(0, 25, (count, 3))


def _cultivars(simulated: Bools, rng: np.random.Generator) -> Floats:
    """Return (B, 3, 3) that turn some young leaves yellow, and some from red to nearly black.

    Young leaves have far more green than blue, and old ones have not.
    """
    count, kind = len(simulated), simulated.astype(int)
    red, lot = rng.uniform(-0.15, 0.6, count), rng.random((count, 1))
    purple = [red, 0.6 + 0.5 * red + rng.uniform(0, 0.2, count), rng.uniform(-0.2, 0.1, count)]
    yellow = -rng.uniform(0.3, 1, (count, 1)) * (0.5, 0.15, 0)
    loss = np.transpose(purple) * (lot < np.take(_PURPLE_SHARES, kind)[:, None])
    loss += yellow * (1 - lot < np.take(_YELLOW_SHARES, kind)[:, None])
    return np.eye(3) - loss[..., None] * (0, 1, -1)
