"""A frame, reduced to what matching needs."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from tea_perception.core.arrays import Bools, Floats, Pixels
from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import Frame

_LONG_SIDE_PX = 640
_CORNER_QUALITY = 0.002
_MAX_DEPTH_STEP = 0.03
"""As a share of depth. Where one leaf's edge crosses another, a corner is no point of either."""


class CornerSearch(NamedTuple):
    most: int = 600
    spacing_px: int = 7
    smooth_px: int = 5
    """The side of the square round a corner in which depth must have no step."""


@dataclass(frozen=True)
class View:
    grey: Pixels
    camera: Camera
    """A pinhole: the lens's distortion has been taken out."""
    points: Floats
    """(N, 3) corners of the texture, in the optical frame, by measured depth."""
    seconds: float
    """The image's stamp, from the start of the recording."""

    @classmethod
    def of(cls, frame: Frame, seconds: float, depth_range_m: tuple[float, float]) -> "View":
        camera, shrunk, source_xy = pinhole_for(frame.camera, _LONG_SIDE_PX)
        grey = cv2.blur(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY), (shrunk | 1, shrunk | 1))
        grey = cv2.remap(grey, *source_xy, cv2.INTER_LINEAR)
        depth_m = cv2.remap(frame.depth_m.astype(np.float32), *source_xy, cv2.INTER_NEAREST)
        known = (depth_m > depth_range_m[0]) & (depth_m < depth_range_m[1])
        points = find_corners(grey, np.asarray(depth_m, np.float32), known, camera, CornerSearch())
        return cls(grey, camera, points, seconds)


def find_corners(
    grey: Pixels, depth_m: Floats, usable: Bools, camera: Camera, search: CornerSearch
) -> Floats:
    """Return (N, 3) corners among the `usable` pixels, in the optical frame."""
    around = np.ones((search.smooth_px,) * 2, np.uint8)
    nearest_m = cv2.erode(np.where(usable, depth_m, np.float32(np.inf)), around)
    furthest_m = cv2.dilate(np.where(usable, depth_m, np.float32(0)), around)
    smooth = (usable & (furthest_m / (1 + _MAX_DEPTH_STEP) < nearest_m)).astype(np.uint8)
    corners = cv2.goodFeaturesToTrack(
        grey, search.most, _CORNER_QUALITY, search.spacing_px, mask=smooth, blockSize=5
    )
    pixels = np.reshape([] if corners is None else corners, (-1, 2)).astype(int)
    return camera.deproject(pixels.astype(float), depth_m[pixels[:, 1], pixels[:, 0]])


@lru_cache(maxsize=2)
def pinhole_for(full: Camera, long_side_px: int) -> tuple[Camera, int, tuple[Floats, Floats]]:
    """Return a small camera, by how much it is shrunk, and each of its pixels in the full one."""
    shrunk = round(max(full.width, full.height) / long_side_px)
    shrunk = max(min(shrunk, full.width, full.height), 1)
    small = full.cropped((0, 0, full.width, full.height), (shrunk, shrunk))
    pinhole = Camera(small.width, small.height, small.fx, small.fy, small.cx, small.cy)
    source_xy = full.project(pinhole.rays(pinhole.pixel_grid())).astype(np.float32)
    return pinhole, shrunk, (source_xy[..., 0].copy(), source_xy[..., 1].copy())
