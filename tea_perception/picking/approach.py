"""From which side a tool can reach a cut."""

import numpy as np

from tea_perception.core.arrays import Floats, cross, dot, length, unit
from tea_perception.frames.frame import Frame
from tea_perception.frames.free_space import depth_beyond
from tea_perception.settings import Settings

# From the camera's side round to the far one, so that a tie goes to the better-seen side.
_AZIMUTHS = np.radians([0, 45, -45, 90, -90, 135, -135, 180])
_STATIONS = np.array([0.35, 0.65, 1.0])
_SECTION = np.array([[0.0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
"""The tool's middle and rim, in its radius: sideways, and along the stem."""
_PROBES = np.array([[station, *rim] for station in _STATIONS for rim in _SECTION])
_MIN_KNOWN = 1 / 3
"""The share of a way that must have depth for it to be judged."""
_LOYALTY = 0.15
"""How much clearer another side must be before the choice changes."""


def choose_approach(
    frame: Frame, cuts: Floats, axes: Floats, previous: Floats, settings: Settings
) -> tuple[Floats, Floats]:
    """Return unit vectors from each cut towards the tool, and the clearance of that way.

    Vectors are (N, 3) in the optical frame. `previous` is the last choice, or zero. The side is
    that with most seen free. Its clearance is the free share of what has depth: NaN if little has.
    """
    # The nudge settles a stem that points straight at the camera.
    facing = square_to(np.array([0, 1e-6, 0]) - cuts, axes)
    side = cross(axes, facing)
    azimuths = _AZIMUTHS[np.abs(_AZIMUTHS) <= np.radians(settings.max_approach_angle)]
    cos, sin = np.cos(azimuths)[:, None], np.sin(azimuths)[:, None]
    out, sideways, up = (_PROBES * (settings.approach_length, *[settings.tool_radius] * 2)).T
    local = np.stack(
        np.broadcast_arrays(cos * out - sin * sideways, sin * out + cos * sideways, up), -1
    )
    basis = np.stack([facing, side, axes], 1)
    probes = cuts[:, None] + local.reshape(-1, 3) @ basis
    beyond = depth_beyond(frame, probes).reshape(len(cuts), len(azimuths), len(_PROBES))
    free, known = (beyond > 0).mean(2), np.isfinite(beyond).mean(2)

    directions = cos * facing[:, None] + sin * side[:, None]
    loyalty = _LOYALTY * dot(directions, previous[:, None]).clip(min=0) ** 4
    rows, best = np.arange(len(cuts)), (free + loyalty).argmax(1)
    # A way without depth is no excuse for others that are seen to be blocked.
    judged = (known >= _MIN_KNOWN).any(1)
    clearance = free[rows, best] / np.maximum(known[rows, best], _MIN_KNOWN)
    return directions[rows, best], np.where(judged, clearance, np.nan)


def square_to(vectors: Floats, axes: Floats) -> Floats:
    """Return the unit part of each vector that is square to its unit axis."""
    part = vectors - axes * dot(vectors, axes)[:, None]
    spare = cross(axes, np.eye(3)[np.abs(axes).argmin(1)])
    return unit(np.where(length(part)[:, None] > 1e-9, part, spare))
