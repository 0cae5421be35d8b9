"""What a depth image proves to be empty. Unknown depth, or a hidden place, proves nothing."""

import numpy as np

from tea_perception.core.arrays import Bools, Floats
from tea_perception.frames.frame import Frame

_GONE_BEHIND_M = 0.008
_PATCH_M = 0.0015 * np.array([[x, y, 0] for x in (-1, 0, 1) for y in (-1, 0, 1)])
_MIN_KNOWN = 3


def depth_beyond(frame: Frame, points: Floats) -> Floats:
    """Return how far the camera sees past each of (..., 3) optical-frame points; NaN if unknown."""
    return frame.depth_at(frame.camera.project(points)) - points[..., 2]


def has_vanished(frame: Frame, surface_points: Floats) -> Bools:
    """Return whether there is now only air round (N, 3) points that were on something."""
    return is_air(frame, surface_points[:, None] + _PATCH_M, _GONE_BEHIND_M)


def is_air(frame: Frame, groups: Floats, margin_m: float, share: float = 1.0) -> Bools:
    """Return for (N, K, 3) points whether the camera sees past several of each group.

    They must be at least that share of those which have depth.
    """
    beyond = depth_beyond(frame, groups)
    passed = (beyond > margin_m).sum(1)
    return np.asarray((passed >= _MIN_KNOWN) & (passed >= share * np.isfinite(beyond).sum(1)))
