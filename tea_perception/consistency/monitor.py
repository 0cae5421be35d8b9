"""The one check of the input: do colour, depth and tf agree?"""

import numpy as np

from tea_perception.consistency.faults import Cause, Fault
from tea_perception.consistency.glimpse import Glimpse
from tea_perception.consistency.images import ImageCheck
from tea_perception.consistency.motion import SLIP_M, MotionCheck
from tea_perception.consistency.setup_errors import SetupCheck
from tea_perception.core.arrays import Floats, length
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.locating.locate import depth_noise_m
from tea_perception.settings import Settings

_PERIOD_NS = 90_000_000
"""A faster camera is checked no more often, so that the limits mean the same at any rate."""
_AHEAD = np.array([0, 0, 0.3])
"""Where the scene is, roughly."""


class Monitor:
    def __init__(self) -> None:
        self.motion, self.setup, self._images = MotionCheck(), SetupCheck(), ImageCheck()
        self._image_fault: Fault | None = None
        self._glimpse: Glimpse | None = None
        self._pose, self._sound = Pose.identity(), (True, True)
        """Whether depth went with colour in the last two glimpses."""

    @property
    def fault(self) -> Fault | None:
        return self._image_fault or self.setup.fault or self.motion.fault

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
        self._image_fault = self._images.update(new, _velocity(old or new, new))
        self._sound = self._sound[1], not (self._image_fault or self._images.suspicious)
        if frame.target is None:
            return None
        shift = None
        if self._sound[1]:
            repeated = old is not None and np.array_equal(old.grey, new.grey)
            noise_m = depth_noise_m(frame, settings)
            shift = self.motion.update(new, repeated, noise_m, settings.pose_noise)
        # Motion that nothing else explains is what an error of the set-up looks like.
        fault = self._image_fault or self.motion.fault
        if fault and fault.cause is not Cause.OTHER_MOTION:
            self.setup.estimate.doubt(fault.since_ns / NS)
        elif self._sound[1]:
            self.setup.update(new, self.motion.slips, settings)
        return shift


def _velocity(old: Glimpse, new: Glimpse) -> Floats:
    """Return the camera's, in its own axes."""
    seconds = max(new.stamp_ns - old.stamp_ns, _PERIOD_NS) / NS
    return (new.pose.translation - old.pose.translation) @ new.pose.rotation / seconds
