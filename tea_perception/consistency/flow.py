"""How the scene moved between two glimpses, by colour and depth, against what tf says."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.consistency.glimpse import Glimpse
from tea_perception.core.arrays import Bools, Floats, cross, length, unit
from tea_perception.frames.pose import Pose

MIN_POINTS = 15
_SPACING_PX = 20
_WINDOW_PX = 11
_MAX_DIFFERENCE = 22.0
"""Grey levels by which a patch may differ from its match, in the mean."""
_MIN_TEXTURE = 2e-3
_MIN_MATCHED = 0.25
_MAX_NOISE_M = 0.0025
"""A D405's at 0.6 m."""


@dataclass(frozen=True)
class Step:
    """The same points of the scene at two moments, in the target frame."""

    before: Floats
    after: Floats
    """(N, 3). They are the same if all is well."""
    carried: Floats
    """Where they would now be, had they been fixed to the camera."""
    rays: Floats
    depth_ratio: float
    """The change of their measured depth, over that which their spacing in the image implies."""

    @cached_property
    def residual(self) -> Floats:
        """(3,): how far the scene has moved in a frame in which it should stand still."""
        return np.median(self.after - self.before, 0)

    @property
    def travel(self) -> Floats:
        """(3,): how far tf says that the camera has moved past the scene."""
        return np.median(self.carried - self.before, 0)

    @cached_property
    def moved_m(self) -> float:
        """How far a typical point has moved, which unlike `residual` shows a turn too."""
        return float(np.median(length(self.after - self.before)))

    def scatter_m(self, shift: Pose) -> float:
        """Return how far the points disagree with a shift across their rays, as they do in wind."""
        return float(np.median(length(cross(self.after - shift.apply(self.before), self.rays))))

    def rigid_shift(self) -> Pose:
        """Return the motion that best takes the scene to where it now is."""
        shift = Pose(np.eye(3), self.residual)
        for _ in range(3):
            miss = length(shift.apply(self.before) - self.after)
            before, after = (
                points[miss <= np.median(miss)] for points in (self.before, self.after)
            )
            centre, moved = before.mean(0), after.mean(0)
            turn = Rotation.align_vectors(after - moved, before - centre)[0].as_matrix()
            shift = Pose(turn, moved - turn @ centre)
        return shift


def step_between(old: Glimpse, new: Glimpse, noise_m: float) -> Step | None:
    """Follow a grid of patches. Return None if too few are found again, or have depth.

    `noise_m` is the σ of depth at 1 m.
    """
    start = _SPACING_PX // 2
    grid = np.mgrid[start : old.camera.width : _SPACING_PX, start : old.camera.height : _SPACING_PX]
    pixels = grid.reshape(2, -1).T.astype(np.float32)
    points = old.points_at(pixels)
    pixels, points = (each[np.isfinite(points[:, 2])] for each in (pixels, points))
    if len(pixels) < MIN_POINTS:
        return None
    expected = (new.pose.inverse() @ old.pose).apply(points)
    found_xy, found = _follow(old, new, pixels, new.camera.project(expected))
    if found.mean() < _MIN_MATCHED:
        # The transform may be what is wrong, so look where the patches were.
        found_xy, found = _follow(old, new, pixels, pixels)
    after = new.points_at(found_xy[found])
    known = np.isfinite(after[:, 2])
    if found.mean() < _MIN_MATCHED or known.sum() < MIN_POINTS:
        return None
    points, after = points[found][known], after[known]
    ratio = float(np.median(after[:, 2] / points[:, 2])) * _spacing(after) / _spacing(points)
    # The noise of far ground would pass for motion. Where little else shows, only bearings count.
    far = noise_m * points[:, 2] ** 2 > _MAX_NOISE_M
    if np.count_nonzero(~far) >= MIN_POINTS:
        points, after = points[~far], after[~far]
    else:
        after[far] *= expected[found][known][far, 2:] / after[far, 2:]
    return Step(
        before=old.pose.apply(points),
        after=new.pose.apply(after),
        carried=new.pose.apply(points),
        rays=unit(after) @ new.pose.rotation.T,
        depth_ratio=ratio,
    )


def _spacing(points: Floats) -> float:
    bearings = points[:, :2] / points[:, 2:]
    return float(length(bearings - bearings.mean(0)).mean())


def _follow(old: Glimpse, new: Glimpse, pixels: Floats, guess: Floats) -> tuple[Floats, Bools]:
    matched, status, difference = cv2.calcOpticalFlowPyrLK(
        old.grey,
        new.grey,
        pixels,
        guess.astype(np.float32).clip(-1e4, 1e4),
        winSize=(_WINDOW_PX, _WINDOW_PX),
        maxLevel=3,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=_MIN_TEXTURE,
    )
    found_xy = np.asarray(matched, float)
    found = (status[:, 0] > 0) & (difference[:, 0] < _MAX_DIFFERENCE)
    return found_xy, found & new.camera.contains(found_xy)
