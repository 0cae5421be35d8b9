"""Which of a stream's frames the live estimate uses, and how fast the camera moved in each."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats, length
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.views import View

_WINDOW_S = 0.21
"""A frame's speed is that of the frames so long before and after it."""
_SLOWEST_S = 0.45
"""Or of its two neighbours, if they are no further off than this."""
_LEVER_M = 0.15
"""From a turn to the distance that counts as much."""
_HALT_M = 0.01
_JERK = 0.1
"""A change of speed within the window, m/s, beyond which the frame has no one speed."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    pose: Pose
    twist: Floats
    """(6,): its velocity, and that of its rotation vector, in the target frame."""
    slips: int
    """How many had been followed before it."""

    def apart_m(self, other: "Sample") -> float:
        return _size_m(_step(self.pose, other.pose))

    def contrast_m(self, other: "Sample") -> float:
        """Return how much they differ in what travel alone does not show: heading and speed."""
        turn = _step(self.pose, other.pose)[3:]
        return _LEVER_M * float(length(turn)) + _WINDOW_S * _size_m(self.twist - other.twist)


class SampledPath:
    """Near each sample, the camera keeps the speed that it had there."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        ordered = sorted(samples, key=lambda sample: sample.seconds)
        self._seconds = np.array([sample.seconds for sample in ordered])
        self._rotation = Rotation.from_matrix([sample.pose.rotation for sample in ordered])
        self._position = np.array([sample.pose.translation for sample in ordered])
        self._twist = np.array([sample.twist for sample in ordered])

    def at(self, seconds: Floats, offset_s: float) -> tuple[Rotation, Floats]:
        rows = np.searchsorted(self._seconds, seconds)
        step = self._twist[rows] * offset_s
        rotation = Rotation.from_rotvec(step[:, 3:]) * self._rotation[rows]
        return rotation, self._position[rows] + step[:, :3]


class Sampler:
    """Takes a frame wherever the camera has moved on, once the frames after it give its speed."""

    def __init__(self) -> None:
        self._frames: deque[Sample] = deque(maxlen=64)
        self._waiting: deque[tuple[Sample, Callable[[], View]]] = deque()
        self._last: Sample | None = None

    def add(
        self, new: Sample, view: Callable[[], View], spacing_m: float
    ) -> Iterator[tuple[Sample, View]]:
        """Take in a frame whose twist is not yet known. Its `view` is called only if needed."""
        self._frames.append(new)
        self._waiting.append((new, view))
        while self._waiting[0][0].seconds < new.seconds - 0.9 * _WINDOW_S:
            frame, own_view = self._waiting.popleft()
            is_new = self._last is None or frame.apart_m(self._last) >= spacing_m
            if is_new and (twist := self._twist(frame)) is not None:
                self._last = replace(frame, twist=twist)
                yield self._last, own_view()

    def _twist(self, frame: Sample) -> Floats | None:
        near = [each for each in self._frames if abs(each.seconds - frame.seconds) < _WINDOW_S]
        if not near:
            return None
        earlier = [f for f in self._frames if 0 < frame.seconds - f.seconds < _SLOWEST_S]
        later = [f for f in self._frames if 0 < f.seconds - frame.seconds < _SLOWEST_S]
        near = sorted([*earlier[-1:], *near, *later[:1]], key=lambda each: each.seconds)
        before, after = (_step(frame.pose, each.pose) for each in (near[0], near[-1]))
        before_s, after_s = (each.seconds - frame.seconds for each in (near[0], near[-1]))
        if max(_size_m(before), _size_m(after)) < _HALT_M:
            return np.zeros(6)
        if not before_s < 0 < after_s or _size_m(after / after_s - before / before_s) > _JERK:
            return None
        # The frame's own pose cancels. Its noise would otherwise pass for a time offset.
        return (after - before) / (after_s - before_s)


def _step(start: Pose, end: Pose) -> Floats:
    turn = cv2.Rodrigues(end.rotation @ start.rotation.T)[0][:, 0]
    return np.concatenate([end.translation - start.translation, turn])


def _size_m(step: Floats) -> float:
    return float(length(step[:3]) + _LEVER_M * length(step[3:]))
