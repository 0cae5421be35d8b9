"""Whether something lies over the cut itself, or so near the camera that it gives no depth."""

from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Bools, Floats, length
from tea_perception.frames.frame import Frame
from tea_perception.frames.free_space import depth_beyond

_GRID = np.array([[x, y, 0] for x in np.linspace(-1, 1, 5) for y in np.linspace(-1, 1, 5)])
_DISC = _GRID[length(_GRID) < 1.2]
_COVER_M, _HOLE_M = 0.0065, 0.012
"""Radii round a cut that must be covered, and that must have no depth. A stem is narrower."""
_NEAREST_M, _FURTHEST_M = 0.004, 0.02
"""In front of the cut. Nearer is the stem itself, and what is further only hides it."""
_COVERED_SHARE = 0.75


class Cover(NamedTuple):
    covered: Bools
    unmeasured: Bools


def cover_of(frame: Frame, cuts: Floats) -> Cover:
    """Judge (N, 3) cuts in the optical frame. One outside the picture is neither."""
    beyond = depth_beyond(frame, cuts[:, None] + _COVER_M * _DISC)
    known = np.isfinite(beyond).sum(1)
    in_front = ((beyond < -_NEAREST_M) & (beyond > -_FURTHEST_M)).sum(1)
    around = cuts[:, None] + _HOLE_M * _DISC
    inside = frame.camera.contains(frame.camera.project(cuts))
    return Cover(
        (in_front > len(_DISC) / 2) & (in_front >= _COVERED_SHARE * known),
        inside & np.isnan(depth_beyond(frame, around)).all(1),
    )
