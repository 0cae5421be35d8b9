"""Every surface of the plant, painted side by side as tiles."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Ints, Pixels
from tea_perception.simulation.plant.variety import Variety

_AGES, _TILES_AN_AGE = 5, 3
TENDER = range(_AGES * _TILES_AN_AGE)
"""From the youngest leaves of a flush to its oldest."""
MATURE = range(15, 23)
WITHERED, WEED = 23, 24
BUD, STEM = range(25, 29), range(29, 32)
GREEN_WOOD, WOOD, DEAD_WOOD, TOOL, SOIL, INTERIOR = range(32, 38)
SURFACES = 38
SHADES = np.array([1.0, 0.88, 0.76, 0.63, 0.5, 0.38, 0.27, 0.18])
"""Less sky reaches a leaf the deeper it lies. Gazebo cannot work that out, so it is painted on."""

TILE_XY = (64, 128)
MARGIN = 0.08
"""Of a tile, on each side, so that its neighbour never bleeds in."""
_SIDEWAYS = (np.linspace(0, 1, TILE_XY[0], dtype="f4")[None] * 2 - 1) / (1 - 2 * MARGIN)
_ALONG = (np.linspace(0, 1, TILE_XY[1], dtype="f4")[:, None] - MARGIN) / (1 - 2 * MARGIN)
_SCORCH_RGB = np.array([0.42, 0.31, 0.21])


@dataclass(frozen=True)
class Surfaces:
    """A row of tiles. A leaf's stalk is at the top of its own."""

    rgb: Floats
    """sRGB, from 0 to 1."""
    relief: Floats
    """Height over the mesh, in widths of a texel."""

    def atlas(self) -> Pixels:
        """Return the row once for each shade: the picture that a mesh's `uv` refer to."""
        rows = [cv2.convertScaleAbs(self.rgb, alpha=255 * shade) for shade in SHADES]
        return np.concatenate(rows)


def atlas_uv(surface: Ints, shade: Ints, across: Floats, along: Floats) -> Floats:
    """Return (..., 2) shares of the atlas, from its top left, for shares of a surface's tile."""
    u = (surface + MARGIN + (1 - 2 * MARGIN) * across) / SURFACES
    v = (shade + MARGIN + (1 - 2 * MARGIN) * along) / len(SHADES)
    return np.stack(np.broadcast_arrays(u, v), -1)


def tender_surface(age: Floats, rng: np.random.Generator) -> Ints:
    """Return a tile for each leaf. Its colour's age runs from 0 to 1."""
    step = (age * _AGES).astype(int).clip(0, _AGES - 1)
    return step * _TILES_AN_AGE + rng.integers(_TILES_AN_AGE, size=len(age))


def paint(variety: Variety, rng: np.random.Generator, real_leaves: Sequence[Floats]) -> Surfaces:
    """`real_leaves` are tiles of mean 1. Half of the leaves take their pattern from one."""
    young, old, mature = variety.youngest_rgb, variety.oldest_rgb, variety.mature_rgb
    pucker, teeth = rng.uniform(0.2, 1.8), rng.uniform(0.1, 1.1)
    # Veins and teeth stay pale green, or pink, whatever colours the blade.
    pale = 0.5 * young + (0.36, 0.36, 0.18)

    def near(colour: Floats, spread: float) -> Floats:
        return colour * np.exp(rng.normal(0, spread) + rng.normal(0, spread / 2.5, 3))

    def plain(colour: Floats, mottle: float, grain: int = 8) -> tuple[Floats, Floats]:
        pattern = mottle * (_cloud(rng, grain) + _cloud(rng, 30) / 2)
        return colour * (1 + pattern)[..., None], 3 * pattern

    def leaf(colour: Floats, vein: Floats, blemish: float) -> tuple[Floats, Floats]:
        rgb, relief = _leaf(colour, vein, teeth, rng)
        if real_leaves and rng.random() < 0.5:
            real = real_leaves[int(rng.integers(len(real_leaves)))]
            rgb = (0.3 * rgb + 0.7 * colour) * real ** rng.uniform(0.8, 1.6)
            relief *= 0.5
        spots = (_cloud(rng, rng.integers(4, 14)) + blemish - 2.6).clip(0, 0.3)[..., None] / 0.3
        return rgb + (near(_SCORCH_RGB, 0.35) - rgb) * spots * (blemish > 0), pucker * relief

    ages = np.linspace(0, 1, _AGES).repeat(_TILES_AN_AGE)
    old_vein = mature + np.array([0.16, 0.18, 0.05])
    stem = (young + (old - young) * rng.uniform(0, 0.6)) * rng.uniform(0.75, 1.05)
    tiles = [
        *(leaf(near(young + (old - young) * age, 0.08), pale, age - 0.6) for age in ages),
        *(leaf(near(mature, 0.13), old_vein, rng.uniform(-1, 1.2)) for _ in MATURE),
        leaf(near(_SCORCH_RGB, 0.25), _SCORCH_RGB, 2),
        leaf(near(np.array([0.38, 0.52, 0.22]), 0.25), old_vein, 0),
        *(_bud(near(young, 0.11), pale, rng) for _ in BUD),
        *(plain(near(stem, 0.08), 0.03, 3) for _ in STEM),
        plain((old + variety.wood_rgb) * 0.48, 0.08),
        plain(variety.wood_rgb, 0.15),
        plain(near(np.array([0.55, 0.5, 0.43]), 0.2), 0.2, 14),
        plain(rng.uniform(0.05, 0.9) * np.exp(rng.normal(0, rng.choice([0.02, 0.6]), 3)), 0.02),
        plain(near(np.array([0.42, 0.34, 0.27]), 0.2), 0.2, 20),
        plain(mature * 0.8, 0.35),
    ]
    rgb, relief = (np.concatenate(part, 1).astype(np.float32) for part in zip(*tiles, strict=True))
    return Surfaces(rgb.clip(0, 1), relief)


def _leaf(
    colour: Floats, vein: Floats, teeth: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A midrib, side veins that sweep towards the tip, blade that bulges between, and teeth."""
    across = np.abs(_SIDEWAYS)
    phase = (_ALONG - 0.1 * across - 0.07 * across**3) * rng.uniform(7, 11) + 0.4 * (_SIDEWAYS > 0)
    between = np.abs(np.sin(np.pi * (phase + 0.12 * _cloud(rng, 5)))) * (1 - 0.6 * across**2)
    veins = np.exp(-((between / 0.17) ** 2)) * (1 - 0.8 * across).clip(0) * rng.uniform(0.05, 0.55)
    midrib = np.exp(-((across / (0.085 - 0.05 * _ALONG)) ** 2))
    rim = (across**10).clip(0, 1) * teeth * (0.6 + 0.5 * np.sin(_ALONG * rng.uniform(110, 170)))
    stalk = (1 - _ALONG / 0.14).clip(0, 0.5)
    lines = np.maximum(np.maximum(veins, midrib * rng.uniform(0.3, 1)), np.maximum(rim, stalk))
    tone = 1 + rng.normal(0, 0.08) * (_ALONG - 0.5) + 0.035 * _cloud(rng, 3)
    blade = colour * (tone + 0.02 * _cloud(rng, 20))[..., None]
    relief = 1.3 * between - 1.2 * midrib + 0.5 * _cloud(rng, 5) + 0.12 * _cloud(rng, 14)
    return blade + (vein - blade) * lines[..., None], relief


def _bud(colour: Floats, pale: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Silvery with down, and with a seam where the rolled leaf's toothed margin lies."""
    colour = colour + (0.7 * pale + 0.2 - colour) * rng.uniform(0, 0.6) ** 2
    offset = _SIDEWAYS - rng.uniform(-0.5, 0.5) - rng.normal(0, 0.5) * (_ALONG - 0.5)
    seam, margin = (np.exp(-(((offset - shift) / 0.1) ** 2)) for shift in (0, 0.15))
    margin = margin * rng.uniform(0, 0.8) * (0.7 + 0.3 * np.sin(130 * _ALONG))
    tone = 1 - rng.uniform(0, 0.35) * seam + rng.normal(0, 0.12) * (_ALONG - 0.3)
    rgb = colour * (tone + 0.04 * _cloud(rng, 8))[..., None]
    return rgb + (pale - rgb) * margin[..., None], 0.4 * _cloud(rng, 8) - 2 * seam


def _cloud(rng: np.random.Generator, grain: int | np.integer) -> Floats:
    """Smooth noise of about unit spread, with `grain` features across a tile."""
    coarse = rng.standard_normal((2 * grain, grain), np.float32)
    return np.asarray(cv2.resize(coarse, TILE_XY, interpolation=cv2.INTER_CUBIC))
