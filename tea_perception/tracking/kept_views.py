"""The images in which shoots can be read again, with the places from which they were taken."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Ints, Pixels, Rows
from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import Frame
from tea_perception.frames.pose import Pose

MAX_VIEWS = 64
MAX_BYTES = 150_000_000
"""Of their images: 54 at 1280×720. The oldest go first."""
_SAME_PLACE_M, _SAME_HEADING_RAD = 0.02, 0.2
_DEPTH_XY = (160, 90)
_IN_FRONT_M = 0.015


@dataclass(frozen=True)
class View:
    number: int
    """Ascending, and never used again."""
    stamp_ns: int
    rgb: Pixels
    coarse_depth_m: Floats
    camera: Camera
    pose: Pose
    """By tf."""
    anchor: Pose
    """Where the first image of this place was taken. It stays, however slowly the camera creeps."""
    correction: Floats
    """(6,): a shift, and a rotation vector about the eye, that align it with the other views."""


@dataclass(frozen=True)
class Viewpoints(Rows):
    """The same of N views, as arrays."""

    number: Ints
    stamp_ns: Ints
    rotation: Floats
    eye: Floats
    correction: Floats


@dataclass(frozen=True)
class Sight:
    """How V views show N stems. Arrays are (N, V, ...)."""

    clear: Floats
    """The share of the stem that nothing hides; 0 unless all of it is in the picture."""
    px_per_m: Floats
    to_eye: Floats


class KeptViews:
    """The newest is last. A frame takes the place of the view that was taken from where it is."""

    def __init__(self) -> None:
        self._views: list[View] = []
        self._count = 0

    def __len__(self) -> int:
        return len(self._views)

    def __getitem__(self, index: int) -> View:
        return self._views[index]

    def viewpoints(self) -> Viewpoints:
        rows = [
            (v.number, v.stamp_ns, v.pose.rotation, v.pose.translation, v.correction)
            for v in self._views
        ]
        return Viewpoints(*map(np.array, zip(*rows, strict=True)))

    def keep(self, frame: Frame) -> None:
        pose = anchor = frame.output.pose
        for index, old in enumerate(self._views):
            if old.anchor.is_near(pose, _SAME_PLACE_M, _SAME_HEADING_RAD):
                anchor = self._views.pop(index).anchor
                break
        depth_m: Pixels = cv2.resize(
            frame.depth_m.astype(np.float32, copy=False), _DEPTH_XY, interpolation=cv2.INTER_NEAREST
        )
        # A driver may write its next image into the same memory.
        rgb = frame.rgb.copy()
        view = View(
            self._count, frame.stamp_ns, rgb, depth_m, frame.camera, pose, anchor, np.zeros(6)
        )
        self._count += 1
        self._views.append(view)
        room = min(MAX_VIEWS, max(MAX_BYTES // rgb.nbytes, 1))
        del self._views[:-room]

    def keep_only(self, from_ns: float = -np.inf, before_ns: float = np.inf) -> None:
        self._views = [view for view in self._views if from_ns <= view.stamp_ns < before_ns]

    def clear(self) -> None:
        self._views = []

    def move(self, shift: Pose) -> None:
        self._views = [
            replace(v, pose=shift @ v.pose, anchor=shift @ v.anchor) for v in self._views
        ]

    def correct(self, numbers: Ints, corrections: Floats) -> None:
        given = dict(zip(numbers.tolist(), corrections, strict=True))
        for view in self._views:
            view.correction[:] = given.get(view.number, view.correction)

    def sight(self, stems: Floats) -> Sight:
        """Judge (N, K, 3) points along stems. It only ranks views, so lenses count as pinholes."""
        views, places = self._views, self.viewpoints()
        cameras = [view.camera for view in views]
        focal_px = np.array([camera.fx for camera in cameras])
        # From a ray to a cell of the coarse depth image. The axes are view, point, x and y.
        gain = np.array([[(c.fx / c.width, c.fy / c.height)] for c in cameras]) * _DEPTH_XY
        centre = np.array([[(c.cx / c.width, c.cy / c.height)] for c in cameras]) * _DEPTH_XY
        local = (stems.reshape(-1, 3) - places.eye[:, None]) @ places.rotation
        z = np.maximum(local[..., 2], 1e-3)
        x, y = (local[..., n] / z * gain[..., n] + centre[..., n] for n in (0, 1))
        inside = (x >= 0) & (x < _DEPTH_XY[0]) & (y >= 0) & (y < _DEPTH_XY[1])
        cells = np.where(inside, y.astype(int) * _DEPTH_XY[0] + x.astype(int), 0)
        depth_m = np.array(
            [v.coarse_depth_m.take(own) for v, own in zip(views, cells, strict=True)]
        )
        hidden = (depth_m > 0) & (depth_m < z - _IN_FRONT_M)
        shape = len(views), *stems.shape[:2]
        clear = inside.reshape(shape).all(2) * (1 - hidden.reshape(shape).mean(2))
        px_per_m = focal_px[:, None] / z.reshape(shape).mean(2)
        return Sight(clear.T, px_per_m.T, places.eye - stems.mean(1)[:, None])
