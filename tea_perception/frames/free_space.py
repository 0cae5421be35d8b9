"""What a depth image proves to be empty. Unknown depth, or a hidden place, proves nothing."""

import numpy as np

from tea_perception.core.arrays import Bools, Floats
from tea_perception.frames.frame import Frame

_GONE_BEHIND_M = 0.015
_PATCH_M = 0.002 * np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])


def is_free(frame: Frame, points: Floats, margin_m: float = 0.0) -> Bools:
    """Return whether the camera sees past each of (..., 3) optical-frame points."""
    return frame.depth_at(frame.camera.project(points)) > points[..., 2] + margin_m


def has_vanished(frame: Frame, surface_points: Floats) -> Bools:
    """Return whether there is now only air round (N, 3) points that were on something."""
    return np.asarray(is_free(frame, surface_points[:, None] + _PATCH_M, _GONE_BEHIND_M).all(1))
