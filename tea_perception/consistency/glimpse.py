"""A frame, shrunk to what the checks need."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.frames.camera import Camera
from tea_perception.frames.foliage import is_foliage
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.views import CornerSearch, View, find_corners, pinhole_for

_LONG_SIDE_PX = 320
_CORNERS = CornerSearch(most=180, spacing_px=11, smooth_px=3)
"""Far enough apart that a boldly patterned tool cannot take them all."""
_LOCAL_PX = 41


@dataclass(frozen=True)
class Glimpse:
    rgb: Pixels
    grey: Pixels
    """Equalised, so that a change of exposure changes little."""
    depth_m: Floats
    """NaN where it is unknown."""
    camera: Camera
    """A pinhole: the lens's distortion has been taken out."""
    pose: Pose
    stamp_ns: int
    shrunk: int
    """The frame's pixels to one of these."""

    @classmethod
    def of(cls, frame: Frame, min_depth_m: float) -> "Glimpse":
        full = frame.camera
        step = max(
            min(round(max(full.width, full.height) / _LONG_SIDE_PX), full.width, full.height), 1
        )
        camera = full.cropped((0, 0, full.width, full.height), (step, step))
        rows, columns = camera.height * step, camera.width * step
        rgb: Pixels = frame.rgb[:rows, :columns]
        # OpenCV halves an image several times faster than it shrinks one by any other factor.
        for factor in (2, 1) if step % 2 == 0 else (1,):
            size = factor * camera.width, factor * camera.height
            rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
        depth = frame.depth_m[step // 2 : rows : step, step // 2 : columns : step].astype(
            np.float32
        )
        depth[~((depth > min_depth_m) & (depth < np.inf))] = np.nan
        if camera.distortion:
            camera, _, source_xy = pinhole_for(camera, _LONG_SIDE_PX)
            rgb = cv2.remap(rgb, *source_xy, cv2.INTER_LINEAR)
            depth[:] = cv2.remap(depth, *source_xy, cv2.INTER_NEAREST, borderValue=(np.nan,))
        grey = cv2.equalizeHist(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        return cls(rgb, grey, depth, camera, frame.output.pose, frame.stamp_ns, step)

    @cached_property
    def texture(self) -> Pixels:
        """Brightness over that of its surroundings: neither exposure nor an arm changes it."""
        grey = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)
        return cv2.divide(grey, cv2.blur(grey, (_LOCAL_PX, _LOCAL_PX)), scale=100)

    @cached_property
    def view(self) -> View:
        """With corners on the bush alone."""
        usable = is_foliage(self.rgb) & np.isfinite(self.depth_m)
        points = find_corners(self.texture, self.depth_m, usable, self.camera, _CORNERS)
        return View(self.texture, self.camera, points, self.stamp_ns / NS)

    def points_at(self, pixels_xy: Floats) -> Floats:
        """Return (N, 3) in the optical frame for (N, 2) pixels in the image; NaN without depth."""
        column, row = (pixels_xy + 0.5).astype(np.intp).T
        return self.camera.deproject(pixels_xy, self.depth_m[row, column])
