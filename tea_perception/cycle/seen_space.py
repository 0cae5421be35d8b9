"""Where a camera could stand: space that depth has shown to be empty, or that it has been in."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from tea_perception.core.arrays import Bools, Floats, length, unit
from tea_perception.frames.frame import NS, Frame, Placement
from tea_perception.frames.free_space import depth_beyond
from tea_perception.frames.pose import Pose
from tea_perception.settings import Settings

MAX_SKETCHES = 128
_SAMPLES_A_CELL, _CELLS = 4, 64
"""Along a side of a cell, and of the image."""
_SAME_PLACE_M, _SAME_HEADING_RAD = 0.04, 0.25
_SURE_DEPTH_M = 0.6
_POSE_SLACK_M = 0.01
_THICKNESS_M = 0.06
"""Whatever the newest image shows is taken to reach so far back."""
_PROBES = unit(np.array([(0, 0, 0), *np.eye(3), *-np.eye(3), *product((-1, 1), repeat=3)], float))


@dataclass(frozen=True)
class SeenSpace:
    sketches: tuple[Frame, ...] = ()
    """Coarse depth images from distinct poses, newest first."""

    def with_frame(self, frame: Frame, settings: Settings) -> "SeenSpace":
        pose, oldest_ns = frame.output.pose, frame.stamp_ns - settings.id_lifetime * NS
        others = [
            sketch
            for sketch in self.sketches
            if sketch.stamp_ns >= oldest_ns
            and not sketch.output.pose.is_near(pose, _SAME_PLACE_M, _SAME_HEADING_RAD)
        ]
        return SeenSpace((_sketch(frame, settings.min_depth), *others[: MAX_SKETCHES - 1]))

    def before(self, stamp_ns: int) -> "SeenSpace":
        return SeenSpace(tuple(sketch for sketch in self.sketches if sketch.stamp_ns < stamp_ns))

    def moved(self, shift: Pose) -> "SeenSpace":
        return SeenSpace(
            tuple(
                replace(
                    sketch, target=Placement(sketch.output.frame_id, shift @ sketch.output.pose)
                )
                for sketch in self.sketches
            )
        )

    def first_free(self, centres: Floats, radius_m: float) -> int | None:
        """Return the first of (N, 3) points round which a ball has been seen to be free."""
        for row in np.flatnonzero(self._seen_through(centres, radius_m)).tolist():
            # A leaf can reach in between the probes.
            if not (length(self._surfaces - centres[row].astype(np.float32)) < radius_m).any():
                return int(row)
        return None

    @cached_property
    def _surfaces(self) -> Floats:
        """(N, 3): all that has been seen near enough to be placed well."""
        parts: list[Floats] = [np.empty((0, 3))]
        for sketch in self.sketches:
            y, x = np.nonzero((sketch.depth_m > 0) & (sketch.depth_m < _SURE_DEPTH_M))
            points = sketch.camera.deproject(np.column_stack([x, y]), sketch.depth_m[y, x])
            parts.append(sketch.output.pose.apply(points))
        return np.concatenate(parts).astype(np.float32)

    def _seen_through(self, centres: Floats, radius_m: float) -> Bools:
        """That needs the middle and most of the surface, and none of it only ever hidden."""
        probes = (centres[:, None] + radius_m * _PROBES).reshape(-1, 3)
        free, hidden, taken = np.zeros((3, len(probes)), bool)
        for number, sketch in enumerate(self.sketches):
            rows = np.flatnonzero(~free)
            points = sketch.output.pose.inverse().apply(probes[rows])
            beyond = depth_beyond(sketch, points)
            free[rows] = (beyond > 0) | (length(points) <= radius_m + _POSE_SLACK_M)
            hidden[rows] |= beyond <= 0
            if number == 0:
                taken = (beyond <= 0) & (beyond > -_THICKNESS_M)
        blocked = (taken | (hidden & ~free)).reshape(-1, len(_PROBES))
        free = free.reshape(blocked.shape)
        return np.asarray(free[:, 0] & (free.mean(1) > 0.5) & ~blocked.any(1))


def _sketch(frame: Frame, min_depth_m: float) -> Frame:
    """Keep the nearest depth in each cell of the image. A cell that is mostly holes is unknown."""
    full, side = frame.camera, _SAMPLES_A_CELL
    step = max(max(full.width, full.height) // (_CELLS * side), 1)
    side = min(side, full.width // step, full.height // step) or 1
    cell = min(step * side, full.width, full.height)
    camera = full.cropped((0, 0, full.width, full.height), (cell, cell))
    size = camera.width, camera.height
    depth = cv2.resize(
        frame.depth_m.astype(np.float32, copy=False)[: size[1] * cell, : size[0] * cell],
        (size[0] * side, size[1] * side),
        interpolation=cv2.INTER_NEAREST,
    )
    known = (depth >= min_depth_m) & (depth > 0) & (depth < np.inf)
    share = cv2.resize(known.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    samples = np.where(known, depth, np.float32(1e6))
    nearest = cv2.erode(samples, np.ones((side, side)), anchor=(0, 0))[::side, ::side]
    blank = np.broadcast_to(np.uint8(0), (*nearest.shape, 3))
    sketch = replace(frame, rgb=blank, depth_m=np.where(share >= 0.5, nearest, 0), camera=camera)
    if not camera.distortion:
        return sketch
    # A plan projects thousands of points into each sketch, which only a pinhole does quickly.
    pinhole = replace(camera, distortion=())
    pixels = camera.project(pinhole.rays(pinhole.pixel_grid()))
    return replace(sketch, depth_m=sketch.depth_at(pixels), camera=pinhole)
