"""Each camera's own checks, and what the cameras must agree on."""

from collections.abc import Callable

from tea_perception.consistency.colour import ColourCheck
from tea_perception.consistency.faults import Cause, Fault
from tea_perception.consistency.monitor import Monitor
from tea_perception.consistency.motion import SLIP_M
from tea_perception.core.arrays import length
from tea_perception.core.timeline import Timeline
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.settings import Settings

_TOGETHER_NS = NS
"""Jumps that several cameras see within this time are one slip of the robot."""


class CameraChecks:
    def __init__(self, count: Callable[[Frame], int]) -> None:
        self.monitor, self.colour, self.timeline = Monitor(), ColourCheck(count), Timeline()
        self.fault: Fault | None = None
        self.sound: Frame | None = None
        """Its newest frame, unless that was held back."""
        self.heard_ns = 0
        self.jump: tuple[int, Pose] | None = None
        """When and how its view jumped, until most cameras have seen the same."""
        self.excused_until_ns = 0
        """The map has followed a slip that this camera has yet to notice."""

    def is_live(self, now_ns: int, settings: Settings) -> bool:
        return now_ns - self.heard_ns <= settings.source_timeout * NS

    def knock(self, now_ns: int) -> Fault | None:
        if self.jump is None or now_ns - self.jump[0] <= _TOGETHER_NS:
            return None
        return Fault(Cause.KNOCKED, 1000 * float(length(self.jump[1].translation)), self.jump[0])


def agreed_slip(
    own: CameraChecks, shift: Pose, cameras: list[CameraChecks], now_ns: int, settings: Settings
) -> Pose | None:
    """Take in one camera's jump. Return it if the map must follow, which it does once a slip."""
    if now_ns < own.excused_until_ns:
        own.excused_until_ns = 0
        return None
    if own.jump:
        shift = shift @ own.jump[1]
        if length(shift.translation) < SLIP_M:
            own.jump = None
            return None
    own.jump = (own.jump[0] if own.jump else now_ns), shift
    voters = [each for each in cameras if each.is_live(now_ns, settings) and not each.knock(now_ns)]
    if 2 * sum(each.jump is not None for each in voters) <= len(voters):
        return None
    for each in voters:
        each.excused_until_ns, each.jump = 0 if each.jump else now_ns + _TOGETHER_NS, None
    return shift
