"""A frame, shrunk to what the checks need."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import Frame
from tea_perception.frames.pose import Pose

_LONG_SIDE_PX = 320


@dataclass(frozen=True)
class Glimpse:
    grey: Pixels
    """Equalised, so that a change of exposure changes little."""
    depth_m: Floats
    """NaN where it is unknown."""
    camera: Camera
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
        grey = cv2.cvtColor(frame.rgb[:rows, :columns], cv2.COLOR_RGB2GRAY)
        # OpenCV halves an image several times faster than it shrinks one by any other factor.
        for factor in (2, 1) if step % 2 == 0 else (1,):
            size = factor * camera.width, factor * camera.height
            grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        depth = frame.depth_m[step // 2 : rows : step, step // 2 : columns : step].astype(
            np.float32
        )
        depth[~((depth > min_depth_m) & (depth < np.inf))] = np.nan
        return cls(cv2.equalizeHist(grey), depth, camera, frame.output.pose, frame.stamp_ns, step)

    def points_at(self, pixels_xy: Floats) -> Floats:
        """Return (N, 3) in the optical frame for (N, 2) pixels in the image; NaN without depth."""
        column, row = (pixels_xy + 0.5).astype(np.intp).T
        return self.camera.deproject(pixels_xy, self.depth_m[row, column])
