"""How the camera moved between two views, by texture and depth."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats, Pixels, dot, length, unit
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.views import View

MIN_POINTS = 20
_WINDOW_PX = 7
"""Small, since a wider window also holds leaves at other depths."""
_PATCH_XY = np.mgrid[:_WINDOW_PX, :_WINDOW_PX].reshape(2, -1).T - _WINDOW_PX // 2
_MIN_CORRELATION = 0.8
_INLIER_PX = 1.0


@dataclass(frozen=True)
class Match:
    seconds: tuple[float, float]
    """Of the old view and the new."""
    motion: Pose
    """Takes the bush from the old optical frame to the new, in metres as depth measures them."""
    centre: Floats
    """Of the matched points, in the old optical frame."""
    scatter_m: float
    """How far a typical corner is from where that motion puts it, as it is in wind."""


def match_views(old: View, new: View, expected: Pose, levels: int) -> Match | None:
    """Return the camera's motion, or None if too few corners agree on one."""
    found = follow_corners(old, new.grey, new.camera, expected, levels)
    return found and _rigid_match(old, new, *found)


def follow_corners(
    old: View, grey: Pixels, camera: Camera, expected: Pose, levels: int
) -> tuple[Floats, Floats] | None:
    """Return those of the view's points that a new image shows, and their pixels; None if few.

    The search starts where the `expected` motion puts them. Each of `levels` doubles its reach.
    """
    moved = expected.apply(old.points)
    ahead = camera.contains(camera.project(moved))
    if ahead.sum() < MIN_POINTS:
        return None
    points, guess = old.points[ahead], camera.project(moved[ahead]).astype(np.float32)
    # Lucas-Kanade follows only a shift, so first turn and scale the old image as expected.
    plane = np.array([0, 0, 1 / np.median(points[:, 2])])
    warp = camera.matrix @ (expected.rotation + np.outer(expected.translation, plane))
    size = camera.width, camera.height
    warped = cv2.warpPerspective(old.grey, warp @ np.linalg.inv(old.camera.matrix), size)
    start = (points @ warp.T).astype(np.float32)
    start = start[:, :2] / start[:, 2:]
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        warped,
        grey,
        start,
        guess,
        winSize=(_WINDOW_PX, _WINDOW_PX),
        maxLevel=levels,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    found_xy = np.asarray(found, float)
    alike = dot(_patches(warped, start), _patches(grey, found_xy)) > _MIN_CORRELATION
    good = (status[:, 0] > 0) & alike
    good &= camera.contains(found_xy)
    return (points[good], found_xy[good]) if good.sum() >= MIN_POINTS else None


def _rigid_match(old: View, new: View, points: Floats, pixels_xy: Floats) -> Match | None:
    """Twigs that sway, and whatever rides with the camera, are left out as outliers."""
    matrix, pinhole = new.camera.matrix, np.zeros(4)
    solved, turn, shift, _ = cv2.solvePnPRansac(
        points, pixels_xy, matrix, pinhole, reprojectionError=_INLIER_PX
    )
    if not solved:
        return None
    # RANSAC's inliers are those of a minimal sample, so choose them again by the refined pose.
    for _ in range(2):
        rows = length(new.camera.project(_pose(turn, shift).apply(points)) - pixels_xy) < _INLIER_PX
        if rows.sum() < MIN_POINTS:
            return None
        turn, shift = cv2.solvePnPRefineLM(
            points[rows], pixels_xy[rows], matrix, pinhole, turn, shift
        )
    motion = _pose(turn, shift)
    misses_px = length(new.camera.project(motion.apply(points)) - pixels_xy)
    scatter_m = float(np.median(misses_px * points[:, 2])) / new.camera.fx
    return Match((old.seconds, new.seconds), motion, points[rows].mean(0), scatter_m)


def _pose(rotation_vector: ArrayLike, translation: ArrayLike) -> Pose:
    return Pose(Rotation.from_rotvec(np.ravel(rotation_vector)).as_matrix(), np.ravel(translation))


def _patches(grey: Pixels, centres_xy: Floats) -> Floats:
    """Return (N, pixels) whose dot products are normalised cross-correlations."""
    xy = (centres_xy[:, None] + _PATCH_XY).astype(np.float32)
    patches = cv2.remap(grey, xy[..., 0].copy(), xy[..., 1].copy(), cv2.INTER_LINEAR).astype(float)
    return unit(patches - patches.mean(1, keepdims=True))
