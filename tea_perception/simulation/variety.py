"""What differs from one garden, season and hour to the next."""

from dataclasses import dataclass

import numpy as np

from tea_perception.arrays import Floats, unit

FIRST_TRAINING_SEED = 1_000_000
"""Recordings take the seeds below this and training images the rest, so they never share one."""


@dataclass(frozen=True)
class Variety:
    size: float
    """0 for small spring shoots, 1 for oolong."""
    shoots_per_m2: float
    lean_rad: float
    mature_leaf_m: float
    mature_rgb: Floats
    """Colours are sRGB from 0 to 1."""
    tender_rgb: Floats
    wood_rgb: Floats
    roughness: float
    sun_direction: Floats
    """From the bush towards the sun."""
    sun: float
    """Strength of direct light, from 0 when overcast to about 1."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Variety":
        size = rng.uniform()
        # Waxy leaves go from green to slate as they mirror more of the sky.
        mature = _between((0.20, 0.35, 0.15), (0.36, 0.41, 0.43), rng.uniform())
        tender = _between((0.58, 0.63, 0.22), (0.48, 0.63, 0.33), rng.uniform())
        azimuth, elevation = rng.uniform(0, 2 * np.pi), rng.uniform(0.6, 1.4)
        return cls(
            size=size,
            shoots_per_m2=rng.uniform(260, 750 - 350 * size),
            lean_rad=rng.uniform(0.18, 0.42),
            mature_leaf_m=rng.uniform(0.060, 0.078) + 0.016 * size,
            mature_rgb=mature * rng.uniform(0.85, 1.15),
            tender_rgb=tender * rng.uniform(0.76, 1.02),
            wood_rgb=_between((0.30, 0.16, 0.14), (0.36, 0.31, 0.19), rng.uniform()),
            roughness=rng.uniform(0.35, 0.6),
            sun_direction=unit(np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])),
            sun=rng.choice([0.15, 0.4, 0.9]) * rng.uniform(0.7, 1.1),
        )


def _between(a: tuple[float, ...], b: tuple[float, ...], share: float) -> Floats:
    return np.add(a, np.subtract(b, a) * share)
