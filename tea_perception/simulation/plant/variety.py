"""What differs from one garden, season and hour to the next."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, unit

FIRST_TRAINING_SEED = 1_000_000
"""Recordings take the seeds below this and training images the rest, so they never share one."""

Rgb = tuple[float, float, float]


@dataclass(frozen=True)
class Cultivar:
    """A garden's colours lie between the two of each pair. They are sRGB, from 0 to 1."""

    share: float
    """Of the seeds that name no cultivar."""
    youngest: tuple[Rgb, Rgb]
    oldest: tuple[Rgb, Rgb]
    """The lowest leaves of a long flush."""


CULTIVARS = {
    "green": Cultivar(
        0.40, ((0.65, 0.68, 0.22), (0.47, 0.58, 0.24)), ((0.55, 0.63, 0.17), (0.28, 0.43, 0.14))
    ),
    "yellow": Cultivar(
        0.24, ((0.84, 0.78, 0.18), (0.70, 0.74, 0.18)), ((0.78, 0.76, 0.16), (0.46, 0.60, 0.12))
    ),
    "pale": Cultivar(
        0.08, ((0.76, 0.80, 0.50), (0.58, 0.70, 0.42)), ((0.66, 0.76, 0.42), (0.38, 0.54, 0.28))
    ),
    "purple": Cultivar(
        0.28, ((0.17, 0.08, 0.10), (0.52, 0.27, 0.22)), ((0.26, 0.09, 0.14), (0.36, 0.32, 0.17))
    ),
}


@dataclass(frozen=True)
class Habit:
    """How a flush grows. Recorded rows have the defaults, and only training plants differ.

    Those that default to 1 are factors.
    """

    bud_lean: float = 1.0
    """Above 1, the bud is what turns aside, and the first leaf carries on from the stem."""
    bud_length: float = 1.0
    bud_girth: float = 1.0
    bud_stalk: float = 0.25
    """The most of a bud's length that is as thin as its stem."""
    internodes: float = 1.0
    stem_girth: float = 1.0
    leaf_length: float = 1.0
    clasp: float = 0.85
    """How closely a leaf's stalk follows the stem before it turns out, from 0 to 1."""
    pointed: float = 0.0
    """How much further a leaf's tip is drawn out."""
    irregularity: float = 1.0
    """Of every size and angle, from one flush to the next."""
    plucked_stalk: float = 1.0
    scar_m: float = 0.0008
    """The length of a plucked stalk's brown end."""


@dataclass(frozen=True)
class Variety:
    cultivar: str
    size: float
    """0 for small spring shoots, 1 for a long summer flush."""
    shoots_per_m2: float
    decoys_per_m2: float
    """Flushes whose bud is dormant or gone."""
    fullness: float
    """Below 1, the bush has so much fewer twigs, and each twig so much fewer leaves."""
    lean_rad: float
    mature_leaf_m: float
    leaf_width: float
    """In lengths of the leaf."""
    mature_rgb: Floats
    """Colours are sRGB from 0 to 1."""
    youngest_rgb: Floats
    oldest_rgb: Floats
    wood_rgb: Floats
    roughness: float
    sun_direction: Floats
    """From the bush towards the sun."""
    sun: float
    """Strength of direct light, from 0 when overcast to about 1."""
    habit: Habit = Habit()

    @classmethod
    def draw(cls, rng: np.random.Generator, cultivar: str = "") -> "Variety":
        """Naming a cultivar changes the colours and nothing else."""
        drawn = str(rng.choice(list(CULTIVARS), p=[c.share for c in CULTIVARS.values()]))
        colours, size = CULTIVARS[cultivar or drawn], rng.uniform() ** 0.7
        # Waxy leaves go from green to slate as they mirror more of the sky.
        mature = _between(((0.22, 0.32, 0.13), (0.34, 0.38, 0.37)), rng.uniform())
        azimuth, elevation = rng.uniform(0, 2 * np.pi), rng.uniform(0.6, 1.4)
        return cls(
            cultivar=cultivar or drawn,
            size=size,
            shoots_per_m2=rng.uniform(210, 650 - 370 * size),
            decoys_per_m2=rng.uniform(30, 130 + 120 * size),
            fullness=1.0,
            lean_rad=rng.uniform(0.18, 0.42),
            mature_leaf_m=rng.uniform(0.048, 0.078) + 0.008 * size,
            leaf_width=rng.uniform(0.29, 0.45),
            mature_rgb=mature * rng.uniform(0.7, 1.35),
            youngest_rgb=_between(colours.youngest, rng.uniform()) * rng.uniform(0.85, 1.05),
            oldest_rgb=_between(colours.oldest, rng.uniform()) * rng.uniform(0.85, 1.05),
            wood_rgb=_between(((0.30, 0.16, 0.14), (0.42, 0.37, 0.28)), rng.uniform()),
            roughness=rng.uniform(0.3, 0.6),
            sun_direction=unit(np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])),
            sun=rng.choice([0.15, 0.4, 0.9]) * rng.uniform(0.7, 1.1),
        )


def _between(ends: tuple[Rgb, Rgb], share: float) -> Floats:
    return np.add(ends[0], np.subtract(ends[1], ends[0]) * share)
