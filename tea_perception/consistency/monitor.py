"""The one check of the input: do colour, depth and tf agree?"""

import numpy as np

from tea_perception.consistency.faults import Fault
from tea_perception.consistency.flow import step_between
from tea_perception.consistency.glimpse import Glimpse
from tea_perception.consistency.images import ImageCheck
from tea_perception.consistency.motion import SLIP_M, MotionCheck
from tea_perception.core.arrays import length
from tea_perception.frames.frame import Frame
from tea_perception.frames.pose import Pose
from tea_perception.locating.locate import depth_noise_m
from tea_perception.settings import Settings

_PERIOD_NS = 90_000_000
"""A faster camera is checked no more often, so that the limits mean the same at any rate."""
_AHEAD = np.array([0, 0, 0.3])
"""Where the scene is, roughly."""


class Monitor:
    def __init__(self) -> None:
        self.motion, self._images = MotionCheck(), ImageCheck()
        self._image_fault: Fault | None = None
        self._glimpse: Glimpse | None = None
        self._pose, self._sound = Pose.identity(), (True, True)
        """Whether depth went with colour in the last two glimpses."""

    @property
    def fault(self) -> Fault | None:
        return self._image_fault or self.motion.fault

    @property
    def suspicious(self) -> bool:
        """Whether to wait for the next check before acting."""
        return not all(self._sound) or self.motion.stepped

    def update(self, frame: Frame, settings: Settings) -> Pose | None:
        """Check a frame. Return the shift, if any, by which the tracks must follow the scene."""
        old, pose = self._glimpse, frame.output.pose
        jumped = length(pose.apply(_AHEAD) - self._pose.apply(_AHEAD)) > SLIP_M
        self._pose = pose
        if old and frame.stamp_ns - old.stamp_ns < _PERIOD_NS and not jumped:
            return None
        new = self._glimpse = Glimpse.of(frame, settings.min_depth)
        self._image_fault = self._images.update(new)
        self._sound = self._sound[1], not (self._image_fault or self._images.suspicious)
        if not old or frame.target is None:
            return None
        comparable = all(self._sound) and old.grey.shape == new.grey.shape
        step = step_between(old, new, depth_noise_m(frame, settings)) if comparable else None
        repeated = np.array_equal(old.grey, new.grey)
        return self.motion.update(step, frame.stamp_ns, repeated, settings.pose_noise)
