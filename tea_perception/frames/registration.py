"""Moving depth into the colour camera's view."""

from functools import lru_cache

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Ints
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose

_FAR_M = 1e6
_BLOCK = 32_768
"""Pixels at a time: so few stay in the CPU's cache."""


def register(depth_m: Floats, source: Camera, target: Camera, source_in_target: Pose) -> Floats:
    """Return the depth as `target` sees it; 0 where nothing lands. The nearer surface wins."""
    # Land on a pinhole grid no finer than the depth's, so that surfaces stay whole.
    grid, lookup = _grid(target, min(1.0, source.fx / target.fx))
    from_corner = grid.matrix + np.outer((0.5, 0.5, 0), (0, 0, 1))
    rays = _turned_rays(source, (from_corner @ source_in_target.rotation).tobytes())
    shift = (from_corner @ source_in_target.translation).astype(np.float32)[:, None]
    nearest, depth_m = np.full(grid.height * grid.width, np.inf, np.float32), depth_m.ravel()
    for start in range(0, len(depth_m), _BLOCK):
        block = slice(start, start + _BLOCK)
        _keep_nearest(nearest, *_landing(depth_m[block], rays[:, block], shift, grid))
    image = cv2.threshold(nearest.reshape(grid.height, -1), _FAR_M, 0, cv2.THRESH_TOZERO_INV)[1]
    return np.asarray(image, np.float32).take(lookup)


@np.errstate(all="ignore")
def _landing(depth_m: Floats, rays: Floats, shift: Floats, grid: Camera) -> tuple[Ints, Floats]:
    """Return each pixel's cell and new depth. One that is unknown or unseen lands on the border."""
    # Dividing by depth turns an unknown pixel into NaN, and spares masks, which cost the most.
    depth = np.maximum(depth_m, 0, dtype=np.float32)
    points = shift * (1 / depth)
    points += rays
    column, row = (points[:2] / points[2]).astype(np.int32)
    cell = row.clip(0, grid.height - 1) * grid.width + column.clip(0, grid.width - 1)
    return cell.astype(np.intp), np.maximum(points[2] * depth, 0)


@np.errstate(invalid="ignore")
def _keep_nearest(nearest: Floats, cell: Ints, z: Floats) -> None:
    nearest[cell] = z = np.minimum(nearest.take(cell), z)
    # Before NumPy 1.25 `minimum.at` is slow, so it gets only the points that were overwritten.
    hidden = np.flatnonzero(z < nearest.take(cell))
    np.minimum.at(nearest, cell[hidden], z[hidden])


@lru_cache(maxsize=4)
def _rays(camera: Camera) -> Floats:
    """Return (3, pixels)."""
    return np.ascontiguousarray(camera.rays(camera.pixel_grid()).reshape(-1, 3).T, np.float32)


@lru_cache(maxsize=2)
def _turned_rays(camera: Camera, matrix: bytes) -> Floats:
    return np.frombuffer(matrix).reshape(3, 3).astype(np.float32) @ _rays(camera)


@lru_cache(maxsize=4)
def _grid(camera: Camera, scale: float) -> tuple[Camera, Ints]:
    """Return a pinhole camera with this one's view and a border, and each pixel's cell in it."""
    focal = np.array([camera.fx, camera.fy]) * scale
    pixels = _rays(camera)[:2].T * focal
    centre = 1 - pixels.min(0)
    width, height = (np.ptp(pixels, axis=0) + 3.5).astype(int).tolist()
    column, row = (pixels + centre).round().astype(np.intp).T
    lookup = (row * width + column).reshape(camera.height, camera.width)
    return Camera(width, height, *focal.tolist(), *centre.tolist()), lookup
