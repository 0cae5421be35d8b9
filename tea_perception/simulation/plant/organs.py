"""The shapes of leaves, buds and stems, N at a time, as grids of points in metres."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, unit
from tea_perception.simulation.plant.variety import Habit

_BUD_ALONG = np.array([0, 0.1, 0.22, 0.36, 0.52, 0.68, 0.82, 0.93, 1])
_STALK_RADIUS_M = 0.0007


@dataclass(frozen=True)
class Blades:
    """The shapes of N leaves. Angles are in radians."""

    length: Floats
    width: Floats
    opening: Floats
    """From the stem's axis."""
    arch: Floats
    """How much further it bends away towards its tip."""
    fold: Floats
    """How far each half is raised at the midrib."""
    curl: Floats
    """How much further each half turns towards its margin. Below 0, the margin hangs down."""
    clasp: float = Habit.clasp
    pointed: float = Habit.pointed


def radial(axis: Floats, azimuth: Floats) -> Floats:
    """Return the (..., 3) unit vectors square to `axis` at an angle round it."""
    first = unit(np.cross(axis, (0.0, 1.0, 0.013)))
    return first * np.cos(azimuth)[..., None] + np.cross(axis, first) * np.sin(azimuth)[..., None]


def stems(start: Floats, end: Floats, radius: Floats, sides: int = 5) -> Floats:
    """Straight tubes from (N, 3) points to (N, 3) points, a little swollen at the nodes."""
    along, girth = np.array([0, 0.25, 0.8, 1.02]), np.array([1.1, 0.95, 0.95, 1.2])
    centre = start[:, None] + (end - start)[:, None] * along[:, None]
    ring = radial(unit(end - start)[:, None], np.linspace(0, 2 * np.pi, sides + 1)[None])
    return centre[:, :, None] + ring[:, None] * (radius[:, None] * girth)[..., None, None]


def buds(
    base: Floats, tip: Floats, radius: Floats, stalk: Floats, habit: Habit, rng: np.random.Generator
) -> Floats:
    """Bowed, flattened spindles on a stalk of that radius: a bud is a leaf still rolled up."""
    count, t = len(base), _BUD_ALONG
    axis, span = unit(tip - base), np.linalg.norm(tip - base, axis=1)[:, None]
    wide = radial(axis, rng.uniform(0, 2 * np.pi, count))
    thin = np.cross(axis, wide)
    bow = rng.normal(0, 0.2 * habit.irregularity, (2, count, 1)) * t * (1 - t)
    bow += rng.normal(0, 0.015, (2, count, 1)) * np.sin(2 * np.pi * t)
    centre = base[:, None] + span[..., None] * (
        axis[:, None] * t[:, None] + wide[:, None] * bow[0, ..., None]
    )
    centre += span[..., None] * thin[:, None] * bow[1, ..., None]

    body = radius[:, None] * _outline(t, rng.uniform(0, habit.bud_stalk, (count, 1)), rng)
    neck = stalk[:, None] * (1 - t**2) + 0.1 * radius[:, None] * t
    # The wider it is, the further it has begun to unroll, and so the flatter.
    flatness = (rng.uniform(0.05, 0.09, (count, 1)) * span / radius[:, None]).clip(0.4, 1)
    angle = np.linspace(0, 2 * np.pi, 7)
    across = np.maximum(body, neck)[..., None] * np.cos(angle)
    through = np.maximum(body * flatness, neck)[..., None] * np.sin(angle)
    return (
        centre[:, :, None]
        + wide[:, None, None] * across[..., None]
        + thin[:, None, None] * through[..., None]
    )


def leaves(
    node: Floats,
    axis: Floats,
    outward: Floats,
    blades: Blades,
    rng: np.random.Generator,
    grid: tuple[int, int] = (11, 5),
) -> Floats:
    """Stalked leaves that lean `outward` from their stem's `axis`, on (rows, odd columns)."""
    count, rows, columns = len(node), *grid
    even = np.linspace(0, 1, rows)
    t = 0.6 * even + 0.2 * (1 - np.cos(np.pi * even))
    # The stalk clasps the stem before it turns out, so the fork that shows is above the node.
    clasped = blades.clasp * np.exp(-((t / rng.uniform(0.05, 0.17, (count, 1))) ** 2))
    angle = blades.opening[:, None] * (1 - clasped) + blades.arch[:, None] * t**1.5
    side = unit(np.cross(outward, axis))[:, None]
    tangent = axis[:, None] * np.cos(angle)[..., None] + outward[:, None] * np.sin(angle)[..., None]
    tangent = unit(tangent + side * (rng.normal(0, 0.22, (count, 1)) * t)[..., None])
    steps = np.diff(t, prepend=0)[:, None] * blades.length[:, None, None]
    midrib = node[:, None] + np.cumsum(tangent * steps, 1)

    twist = rng.normal(0, 0.3, (count, 1)) * (t > 0) + rng.normal(0, 0.4, (count, 1)) * t
    face = np.cross(side, tangent)
    side, face = (
        side * np.cos(twist)[..., None] + face * np.sin(twist)[..., None],
        face * np.cos(twist)[..., None] - side * np.sin(twist)[..., None],
    )
    girth = _outline(t, rng.uniform(0.03, 0.15, (count, 1)), rng) ** (1 + blades.pointed * t)
    half = np.maximum(blades.width[:, None] / 2 * girth, 1.5 * _STALK_RADIUS_M * (1 - t) + 1e-4)
    reach, lift = _cross_sections(blades, t, columns // 2, rng)
    return (
        midrib[:, :, None]
        + side[:, :, None] * (half[..., None] * reach)[..., None]
        + face[:, :, None] * (half[..., None] * lift)[..., None]
    )


def _outline(t: Floats, stalk: Floats, rng: np.random.Generator) -> Floats:
    """Return (N, rows) widths up to 1: widest near the middle, and blunt or drawn out."""
    blade = ((t - stalk) / (1 - stalk)).clip(0, 1)
    widest, base, tip = rng.uniform((0.8, 0.7, 0.5), (1.2, 1.2, 1.0), (*stalk.shape, 3)).T[:, 0]
    taper = base[:, None] + (tip - base)[:, None] * blade
    return np.abs(np.sin(np.pi * blade ** widest[:, None])) ** taper


def _cross_sections(
    blades: Blades, t: Floats, strips: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return (N, rows, columns) twice: across and above the midrib, in half widths."""
    count = len(blades.length)
    out = (np.arange(strips) + 0.5) / strips
    # A stalk is a deep gutter, which shows from every side.
    fold = blades.fold[:, None] + (1 - blades.fold[:, None]) * np.exp(-t / 0.08)
    waves, phase, height = rng.uniform((9, 0, 0), (20, 6.3, 0.55), (2, count, 1, 3)).T[:, 0]
    ripple = height.T[..., None] * np.sin(waves.T[..., None] * t + phase.T[..., None])
    slope = fold[..., None] + blades.curl[:, None, None] * out + ripple[..., None] * out**2
    reach, lift = (np.cumsum(part(slope), -1) / strips for part in (np.cos, np.sin))
    middle = np.zeros((count, len(t), 1))
    return (
        np.concatenate([-reach[0, ..., ::-1], middle, reach[1]], -1),
        np.concatenate([lift[0, ..., ::-1], middle, lift[1]], -1),
    )
