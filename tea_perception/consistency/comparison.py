"""Where a glimpse shows the bush, against where a reference view has it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.consistency.glimpse import Glimpse
from tea_perception.core.arrays import Floats, cross, length, unit
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.matching import follow_corners
from tea_perception.setup_check.views import View

_LEVELS = 3
_MIN_POINTS = 15
_MAX_NOISE_M = 0.0025
"""A D405's at 0.6 m."""
_GAIN_AS_RANGE = 3.0
_STANDING_SHARE = 0.2
"""If so much of the bush stands still, whatever else moves is something in front of it."""


@dataclass(frozen=True)
class Comparison:
    """The same points of the bush at two moments, in the target frame."""

    before: Floats
    after: Floats
    """(N, 3). They are the same if all is well."""
    carried: Floats
    """Where they would now be, had they been fixed to the camera."""
    rays: Floats
    depth_ratio: float
    """The size of the bush now, over its size then."""
    is_along_rays: bool
    """Whether the two agree only if depth is taken as the distance from the lens, not as z."""

    @cached_property
    def residual(self) -> Floats:
        """(3,): how far the bush has moved in a frame in which it should stand still."""
        return np.median(self.after - self.before, 0)

    @cached_property
    def travel(self) -> Floats:
        """(3,): how far tf says that the camera has moved past the bush."""
        return np.median(self.carried - self.before, 0)

    @cached_property
    def travel_m(self) -> float:
        """The longer of the camera's ways by tf and by sight."""
        return float(max(length(self.travel), length(self.travel - self.residual)))

    @cached_property
    def moved_m(self) -> float:
        """How far the bush has moved at least, which unlike `residual` shows a turn too."""
        return float(np.quantile(length(self.after - self.before), _STANDING_SHARE))

    @cached_property
    def scatter_m(self) -> float:
        """How far the points disagree with one shift across their rays, as they do in wind."""
        return float(
            np.median(length(cross(self.after - self.shift.apply(self.before), self.rays)))
        )

    @cached_property
    def shift(self) -> Pose:
        """The motion that best takes the bush to where it now is."""
        shift = Pose(np.eye(3), self.residual)
        for _ in range(3 if self.moved_m > _MAX_NOISE_M else 0):
            miss = length(shift.apply(self.before) - self.after)
            before, after = (
                points[miss <= np.median(miss)] for points in (self.before, self.after)
            )
            centre, moved = before.mean(0), after.mean(0)
            turn = Rotation.align_vectors(after - moved, before - centre)[0].as_matrix()
            shift = Pose(turn, moved - turn @ centre)
        return shift


def compare(
    old: View, old_pose: Pose, new: Glimpse, guess: Pose, noise_m: float
) -> Comparison | None:
    """Return None if too few of the old view's corners are found again, or have depth.

    They are looked for as if the camera were at `guess`. `noise_m` is the σ of depth at 1 m.
    """
    found = follow_corners(old, new.texture, new.camera, guess.inverse() @ old_pose, _LEVELS)
    if found is None:
        return None
    after = new.points_at(found[1])
    if (known := np.isfinite(after[:, 2])).sum() < _MIN_POINTS:
        return None
    points, after = found[0][known], after[known]
    ratio = float(np.median(_spans_m(after) / _spans_m(points)))
    # The noise of far ground would pass for motion. Where little else shows, only bearings count.
    far = noise_m * points[:, 2] ** 2 > _MAX_NOISE_M
    if np.count_nonzero(~far) >= _MIN_POINTS:
        points, after = points[~far], after[~far]
    else:
        after[far] *= (new.pose.inverse() @ old_pose).apply(points[far])[:, 2:] / after[far, 2:]
    return Comparison(
        before=old_pose.apply(points),
        after=new.pose.apply(after),
        carried=new.pose.apply(points),
        rays=unit(after) @ new.pose.rotation.T,
        depth_ratio=ratio,
        is_along_rays=_is_along_rays(points, after, new.pose.inverse() @ old_pose),
    )


def _is_along_rays(before: Floats, after: Floats, motion: Pose) -> bool:
    as_z, as_range = (
        float(np.median(length(motion.apply(old) - new)))
        for old, new in (
            (before, after),
            (unit(before) * before[:, 2:], unit(after) * after[:, 2:]),
        )
    )
    return as_z > max(_MAX_NOISE_M, _GAIN_AS_RANGE * as_range)


def _spans_m(points: Floats) -> Floats:
    return length(np.diff(points, axis=0))
