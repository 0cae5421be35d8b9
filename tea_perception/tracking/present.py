"""How far one shoot is from its rest, frame by frame: a Kalman filter on its bearing."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Floats, dot, length, outer, unit
from tea_perception.frames.frame import NS
from tea_perception.tracking.sway import RADIANS_A_SECOND

_LEAST_SWAY_M, _BEARING_M = 0.001, 0.0007
_LEVEL = np.diag([1.0, 1, 0.02])
"""A twig swings far more than it bobs. That tells how far it has moved along the ray."""
_SAME_SHAPE = 0.4
"""In lengths of the bud: how differently its two ends may seem to have moved."""
_GATE = 16.0


@dataclass(frozen=True, eq=False)
class Displacement:
    offset: Floats
    covariance: Floats
    stamp_ns: int
    seen: bool = False

    @classmethod
    def unknown(cls) -> "Displacement":
        return cls(np.zeros(3), np.zeros((3, 3)), -(2**62))

    def at(self, stamp_ns: int, sway_m: float) -> "Displacement":
        """Predict it. A quarter of a swing later, nothing is known but the wind's σ."""
        kept = np.cos(min(RADIANS_A_SECOND * (stamp_ns - self.stamp_ns) / NS, np.pi / 2))
        wind = max(sway_m, _LEAST_SWAY_M) ** 2 * _LEVEL
        covariance = kept**2 * self.covariance + (1 - kept**2) * wind
        return Displacement(kept * self.offset, covariance, stamp_ns)

    def given(self, eye: Floats, rest: Floats, found: Floats) -> "Displacement":
        """Take in where a frame shows the bud's (2, 3) ends, unless that is of another bud."""
        rays, offset = unit(found - eye), rest + self.offset - eye
        misses = rays * dot(offset, rays)[:, None] - offset
        miss, across = misses.mean(0), np.eye(3) - outer(unit(rays.mean(0)))
        weight = np.linalg.inv(across @ self.covariance @ across + _BEARING_M**2 * np.eye(3))
        deformed = length(misses[0] - misses[1]) > _SAME_SHAPE * length(rest[0] - rest[1])
        if deformed or miss @ weight @ miss > _GATE:
            return self
        gain = self.covariance @ across @ weight
        covariance = self.covariance - gain @ across @ self.covariance
        return replace(self, offset=self.offset + gain @ miss, covariance=covariance, seen=True)
