"""Stalls in a moving frame's transforms, across which tf2 would interpolate without a word."""

from collections import deque

import numpy as np

from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.streams.messages import Message, child_of, stamp_of
from tea_perception.streams.parents import Parents
from tea_perception.streams.transforms import MissingTransformError

MAX_GAP_NS = NS // 2
_STILL_M = 0.005
_STILL_RAD = 0.01


class TransformGaps:
    def __init__(self) -> None:
        self._parents = Parents()
        self._latest: dict[str, tuple[int, Pose]] = {}
        self._gaps: deque[tuple[str, int, int]] = deque(maxlen=1000)

    def add(self, stamped: Message, pose: Pose, *, static: bool) -> None:
        child, stamp = child_of(stamped), stamp_of(stamped)
        self._parents.add(stamped, static=static)
        before_ns, before = self._latest.get(child, (stamp, pose))
        if static or stamp < before_ns:
            return
        self._latest[child] = stamp, pose
        # A slow publisher of a frame that stands still does no harm.
        if stamp - before_ns > MAX_GAP_NS and (
            np.linalg.norm(pose.translation - before.translation) > _STILL_M
            or np.abs(pose.rotation - before.rotation).max() > _STILL_RAD
        ):
            self._gaps.append((child, before_ns, stamp))

    def forget_motion(self) -> None:
        self._parents.moving.clear()
        self._latest.clear()
        self._gaps.clear()

    def check(self, target: str, source: str, stamp_ns: int) -> None:
        """Refuse a stamp inside a gap of any link between two frames."""
        for child, start, end in self._gaps:
            if start < stamp_ns < end and self._joins(child, target, source):
                raise MissingTransformError(
                    f"no transform of {child!r} came for {(end - start) / NS:.1f} s while it "
                    f"moved, so its place at {stamp_ns / NS:.3f} s is unknown. Publish it faster.",
                    too_old=True,
                )

    def _joins(self, child: str, target: str, source: str) -> bool:
        """Whether the link above `child` lies on the way from one frame to the other."""
        ancestry = self._parents.ancestry
        return (child in ancestry(target)) != (child in ancestry(source))
