"""Moving depth into the colour camera's view."""

from functools import lru_cache

import cv2
import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose


def register(depth_m: Floats, source: Camera, target: Camera, source_in_target: Pose) -> Floats:
    """Return the depth as `target` sees it; 0 where nothing lands. The nearer surface wins."""
    known = np.flatnonzero((depth_m > 0) & (depth_m < np.inf))
    points = _rays(source).take(known, 1) * depth_m.take(known)
    rotation, shift = source_in_target.rotation, source_in_target.translation[:, None]
    x, y, z = rotation.astype(np.float32) @ points + shift.astype(np.float32)
    # Land on a pinhole grid no finer than the depth's, so that surfaces stay whole.
    scale = min(1.0, source.fx / target.fx)
    grid, lookup = _grid(target, scale)
    z = np.maximum(z, 1e-6)
    column, row = x / z * grid.fx + (grid.cx + 0.5), y / z * grid.fy + (grid.cy + 0.5)
    inside = (column >= 0) & (column < grid.width) & (row >= 0) & (row < grid.height)
    cell = row[inside].astype(np.intp) * grid.width + column[inside].astype(np.intp)
    nearest, z = np.zeros(grid.height * grid.width, np.float32), z[inside]
    nearest[cell] = z
    # Before NumPy 1.25 `minimum.at` is slow, so it gets only the points that were overwritten.
    hidden = z < nearest[cell]
    np.minimum.at(nearest, cell[hidden], z[hidden])
    image = nearest.reshape(grid.height, grid.width)
    return np.asarray(cv2.remap(image, lookup, None, cv2.INTER_NEAREST), np.float32)


@lru_cache(maxsize=4)
def _rays(camera: Camera) -> Floats:
    """Return (3, pixels)."""
    return np.ascontiguousarray(camera.rays(camera.pixel_grid()).reshape(-1, 3).T, np.float32)


@lru_cache(maxsize=4)
def _grid(camera: Camera, scale: float) -> tuple[Camera, Floats]:
    """Return a pinhole camera that covers this one's view, and where each pixel falls in it."""
    focal = np.array([camera.fx, camera.fy]) * scale
    pixels = _rays(camera)[:2].T * focal
    centre = -pixels.min(0)
    width, height = (np.ptp(pixels, axis=0) + 1.5).astype(int).tolist()
    lookup = (pixels + centre).reshape(camera.height, camera.width, 2).astype(np.float32)
    return Camera(width, height, *focal.tolist(), *centre.tolist()), lookup
