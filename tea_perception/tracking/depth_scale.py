"""The error of depth's scale, from how measured depths compare with triangulated ones."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats

_LIMITS = (0.8, 1.2)
"""A larger error is a fault to be mended, not a bias to be removed."""


@dataclass(frozen=True)
class DepthScale:
    ratio: float = 1.0
    """Measured depth over true."""
    precision: float = 0.0
    """The inverse variance of the evidence for it."""

    @property
    def is_measured(self) -> bool:
        """Whether the evidence alone gives it to 1%."""
        return self.precision > 0.01**-2

    def variance(self, depth_bias: float) -> float:
        """Return what is left of that of a scale that may be off by up to `depth_bias`."""
        prior = depth_bias**2 / 3
        return prior / (1 + prior * self.precision)

    def updated(self, ratios: Floats, precisions: Floats, depth_bias: float) -> "DepthScale":
        """Return the estimate from each shoot's own, of which some may be far off."""
        weight = precisions / (1 + precisions * (ratios - self.ratio) ** 2 / 2)
        precision = float(weight.sum())
        error = weight @ (ratios - 1) * DepthScale(precision=precision).variance(depth_bias)
        return DepthScale(float(np.clip(1 + error, *_LIMITS)), precision)
