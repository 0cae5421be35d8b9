"""What a depth image proves to be empty. Unknown depth, or a hidden place, proves nothing."""

import numpy as np

from tea_perception.core.arrays import Bools, Floats
from tea_perception.frames.frame import Frame

_GONE_BEHIND_M = 0.015
_PATCH_M = 0.002 * np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])


def depth_beyond(frame: Frame, points: Floats) -> Floats:
    """Return how far the camera sees past each of (..., 3) optical-frame points; NaN if unknown."""
    return frame.depth_at(frame.camera.project(points)) - points[..., 2]


def has_vanished(frame: Frame, surface_points: Floats) -> Bools:
    """Return whether there is now only air round (N, 3) points that were on something."""
    beyond = depth_beyond(frame, surface_points[:, None] + _PATCH_M)
    return np.asarray((beyond > _GONE_BEHIND_M).all(1))
