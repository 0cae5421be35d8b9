"""The shapes of leaves, buds and stems, N at a time, as grids of points in metres."""

import numpy as np

from tea_perception.arrays import Floats, unit

_TUBE_SIDES = 6
_BUD_ALONG = np.array([0, 0.15, 0.4, 0.65, 0.87, 1])
_BUD_GIRTH = np.array([0.6, 0.85, 1, 0.85, 0.45, 0.04])
_LEAF_ALONG = np.array([0, 0.06, 0.14, 0.25, 0.38, 0.52, 0.66, 0.79, 0.9, 1])
_LEAF_GIRTH = np.array([0.07, 0.12, 0.47, 0.78, 0.96, 1, 0.9, 0.65, 0.33, 0.02])


def radial(axis: Floats, azimuth: Floats) -> Floats:
    """Return the (..., 3) unit vectors square to `axis` at an angle round it."""
    first = unit(np.cross(axis, (0.0, 1.0, 0.013)))
    return first * np.cos(azimuth)[..., None] + np.cross(axis, first) * np.sin(azimuth)[..., None]


def stems(start: Floats, end: Floats, radius: Floats) -> Floats:
    """Straight tubes from (N, 3) points to (N, 3) points."""
    return _tubes(start, end, np.array([0.0, 1.0]), radius[:, None] * np.ones(2), 1.0)


def buds(base: Floats, tip: Floats, radius: Floats) -> Floats:
    """Slightly flattened spindles: a bud is a leaf still rolled up."""
    return _tubes(base, tip, _BUD_ALONG, radius[:, None] * _BUD_GIRTH, 0.8)


def leaves(
    node: Floats,
    axis: Floats,
    azimuth: Floats,
    *,
    length: Floats,
    width: Floats,
    opening: Floats,
    arch: Floats,
    fold: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Leaves that leave their stem's `axis` at `opening` radians, bend away by `arch` more
    towards the tip, and have each half raised by `fold`."""
    count = len(node)
    outward = radial(axis, azimuth)[:, None]
    angle = (opening[:, None] + arch[:, None] * _LEAF_ALONG**1.5)[..., None]
    tangent = axis[:, None] * np.cos(angle) + outward * np.sin(angle)
    side = np.cross(outward, axis[:, None])
    tangent = unit(tangent + side * (rng.normal(0, 0.2, (count, 1)) * _LEAF_ALONG)[..., None])
    steps = np.diff(_LEAF_ALONG, prepend=0)[:, None] * length[:, None, None]
    midrib = node[:, None] + np.cumsum(tangent * steps, 1)

    roll = rng.normal(0, 0.25, (count, 1)) + rng.normal(0, 0.3, (count, 1)) * _LEAF_ALONG
    face = np.cross(side, tangent)
    side, face = (
        side * np.cos(roll)[..., None] + face * np.sin(roll)[..., None],
        face * np.cos(roll)[..., None] - side * np.sin(roll)[..., None],
    )
    across = np.linspace(-1, 1, 5)
    half = (width[:, None] / 2 * _LEAF_GIRTH)[..., None]
    wave = np.sin(_LEAF_ALONG[:, None] * 13 + rng.uniform(0, 6.3, (count, 1, 5))) * across**2
    lift = np.sin(fold)[:, None, None] * np.abs(across) ** 0.8 + 0.07 * wave
    reach = np.cos(fold)[:, None, None] * across
    return (
        midrib[:, :, None]
        + side[:, :, None] * (half * reach)[..., None]
        + face[:, :, None] * (half * lift)[..., None]
    )


def _tubes(start: Floats, end: Floats, along: Floats, radius: Floats, flatten: float) -> Floats:
    axis = unit(end - start)
    angle = np.linspace(0, 2 * np.pi, _TUBE_SIDES + 1)
    ring = radial(axis[:, None], angle[None]) * (1 - (1 - flatten) * np.sin(angle) ** 2)[:, None]
    centre = start[:, None] + (end - start)[:, None] * along[:, None]
    return centre[:, :, None] + ring[:, None] * radius[..., None, None]
