"""One picture that holds every surface of the plant: a column a surface, a row a shade."""

import cv2
import numpy as np

from tea_perception.arrays import Floats, Ints, Pixels
from tea_perception.simulation.variety import Variety

MATURE = range(8)
FLUSH = range(8, 10)
"""Full-grown leaves of the last flush, still lighter than the rest."""
WITHERED = 10
TENDER = range(11, 15)
BUD, STEM, GREEN_WOOD, WOOD, SOIL, INTERIOR = range(15, 21)
SURFACES = 21
SHADES = np.array([1.0, 0.88, 0.76, 0.63, 0.5, 0.38, 0.27, 0.18])
"""Less sky reaches a leaf the deeper it lies. Gazebo cannot work that out, so it is painted on."""

_WIDTH, _HEIGHT = 96, 160
_MARGIN = 0.08


def atlas_uv(surface: Ints, shade: Ints, across: Floats, along: Floats) -> Floats:
    """Return (..., 2) shares of the atlas, from its top left, for shares of a surface's tile."""
    u = (surface + _MARGIN + (1 - 2 * _MARGIN) * across) / SURFACES
    v = (shade + _MARGIN + (1 - 2 * _MARGIN) * along) / len(SHADES)
    return np.stack(np.broadcast_arrays(u, v), -1)


def paint_atlas(variety: Variety, rng: np.random.Generator) -> Pixels:
    mature, tender = variety.mature_rgb, variety.tender_rgb

    def near(colour: Floats, spread: float) -> Floats:
        return colour * np.exp(rng.normal(0, spread) + rng.normal(0, spread / 2.5, 3))

    def plain(colour: Floats, mottle: float, grain: int = 8) -> Floats:
        return colour * (1 + mottle * _cloud(rng, grain) + mottle / 2 * _cloud(rng, 40))[..., None]

    flush = mature + (tender - mature) * rng.uniform(0.1, 0.4)
    vein = (tender + mature) / 2 + 0.1
    tiles = [
        *(_leaf(near(mature, 0.11), vein, rng, blemished=index < 2) for index in MATURE),
        *(_leaf(near(flush, 0.08), vein, rng, blemished=False) for _ in FLUSH),
        _leaf(near(np.array([0.45, 0.33, 0.2]), 0.2), vein, rng, blemished=True),
        *(_leaf(near(tender, 0.06), tender * 1.12, rng, blemished=False) for _ in TENDER),
        plain(tender * 1.05 + 0.03, 0.04),
        plain(tender * 0.92, 0.04),
        plain((tender + variety.wood_rgb) * 0.46, 0.08),
        plain(variety.wood_rgb, 0.15),
        plain(near(np.array([0.42, 0.34, 0.27]), 0.2), 0.2, 20),
        plain(mature * 0.8, 0.35),
    ]
    atlas = np.concatenate(tiles, 1)[None] * SHADES[:, None, None, None]
    return (np.concatenate(list(atlas)).clip(0, 1) * 255).astype(np.uint8)


def _leaf(colour: Floats, vein: Floats, rng: np.random.Generator, *, blemished: bool) -> Floats:
    """A midrib, side veins that sweep towards the tip, and blade that bulges between them."""
    across = np.abs(np.linspace(-1, 1, _WIDTH))[None] / (1 - 2 * _MARGIN)
    along = np.linspace(0, 1, _HEIGHT)[:, None]
    side = np.linspace(-1, 1, _WIDTH)[None] > 0
    phase = (along - 0.13 * across - 0.06 * across**3) * rng.uniform(8, 12) + 0.4 * side
    phase = (phase + 0.1 * _cloud(rng, 6)) % 1
    veins = np.exp(-(((phase - 0.5) / 0.07) ** 2)) * (1 - 0.7 * across) * rng.uniform(0.1, 0.4)
    midrib = np.exp(-((across / (0.065 - 0.035 * along)) ** 2)) * rng.uniform(0.6, 1)
    rim = (across**12).clip(0, 1) * rng.uniform(0.1, 0.6)
    bulge = 1 + rng.uniform(0.02, 0.07) * np.sin(2 * np.pi * phase) * (1 - 0.5 * across)
    blade = colour * (bulge + 0.05 * _cloud(rng, 4) + 0.025 * _cloud(rng, 24))[..., None]
    tile = blade + (vein - blade) * np.maximum(np.maximum(veins, midrib), rim)[..., None]
    if blemished:
        spots = (_cloud(rng, 14) - 1.9).clip(0, 0.3)[..., None] / 0.3
        tile += (rng.uniform(0.5, 1.5) * np.array([0.42, 0.33, 0.25]) - tile) * spots
    return tile


def _cloud(rng: np.random.Generator, grain: int) -> Floats:
    """Smooth noise of about unit spread, with `grain` features across a tile."""
    coarse = rng.normal(size=(grain * _HEIGHT // _WIDTH, grain))
    return np.asarray(cv2.resize(coarse, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC), float)
