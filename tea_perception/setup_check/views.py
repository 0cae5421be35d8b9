"""A frame, reduced to what matching needs."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import Frame

_LONG_SIDE_PX = 640
_MAX_CORNERS = 600
_CORNER_QUALITY, _CORNER_SPACING_PX = 0.002, 7
_MAX_DEPTH_STEP = 0.03
"""As a share of depth. Where one leaf's edge crosses another, a corner is no point of either."""
_AROUND = np.ones((5, 5), np.uint8)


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
        camera, shrunk, source_xy = _pinhole_for(frame.camera)
        grey = cv2.blur(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY), (shrunk | 1, shrunk | 1))
        grey = cv2.remap(grey, *source_xy, cv2.INTER_LINEAR)
        depth_m = cv2.remap(frame.depth_m.astype(np.float32), *source_xy, cv2.INTER_NEAREST)
        known = (depth_m > depth_range_m[0]) & (depth_m < depth_range_m[1])
        nearest_m = cv2.erode(np.where(known, depth_m, np.float32(np.inf)), _AROUND)
        furthest_m = cv2.dilate(np.where(known, depth_m, np.float32(0)), _AROUND)
        smooth = (known & (furthest_m / (1 + _MAX_DEPTH_STEP) < nearest_m)).astype(np.uint8)
        corners = cv2.goodFeaturesToTrack(
            grey, _MAX_CORNERS, _CORNER_QUALITY, _CORNER_SPACING_PX, mask=smooth, blockSize=5
        )
        pixels = np.reshape([] if corners is None else corners, (-1, 2)).astype(int)
        depths_m = depth_m[pixels[:, 1], pixels[:, 0]]
        return cls(grey, camera, camera.deproject(pixels.astype(float), depths_m), seconds)


@lru_cache(maxsize=1)
def _pinhole_for(full: Camera) -> tuple[Camera, int, tuple[Floats, Floats]]:
    """Return a small camera, by how much it is shrunk, and each of its pixels in the full one."""
    shrunk = round(max(full.width, full.height) / _LONG_SIDE_PX)
    shrunk = max(min(shrunk, full.width, full.height), 1)
    small = full.cropped((0, 0, full.width, full.height), (shrunk, shrunk))
    pinhole = Camera(small.width, small.height, small.fx, small.fy, small.cx, small.cy)
    source_xy = full.project(pinhole.rays(pinhole.pixel_grid())).astype(np.float32)
    return pinhole, shrunk, (source_xy[..., 0].copy(), source_xy[..., 1].copy())
