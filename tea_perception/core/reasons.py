"""Why a shoot gives no pick."""

from collections import Counter
from enum import Enum
from typing import Any

from numpy.typing import NDArray


class Reason(Enum):
    """The value is the name that users see."""

    remedy: str
    __hash__ = object.__hash__  # An enum's own runs in Python, for each shoot of each frame.

    def __new__(cls, name: str, remedy: str = "") -> "Reason":
        reason = object.__new__(cls)
        reason._value_, reason.remedy = name, remedy
        return reason

    NO_DEPTH = "no_depth", "check the camera's range and exposure, and that depth is aligned"
    TOO_FAR = "too_far", "move closer, or raise max_depth; check that float depth is in metres"
    UNREAD = "unread", "wait a frame, or raise max_readings"
    NO_SHOOT = "no_shoot", "leave them, since the close reader sees no shoot there"
    UNCONFIRMED = "unconfirmed", "hold the view for confirm_frames frames"
    GONE = "gone", "move on, since they are no longer there"
    DOUBLED = "doubled", "leave them, since another track speaks for each shoot"
    STUB = "stub", "leave them, since each stem has been cut"
    GIVEN_UP = "given_up", "call tea/reset to have them offered again"
    DEFERRED = "deferred", "wait for retry_delay"
    BELOW_STANDARD = "below_standard", "let them grow, or lower pick_standard"
    ABOVE_STANDARD = "above_standard", "leave them, or set trim"
    OUT_OF_REACH = (
        "out_of_reach",
        "move the base, or check reach_frame, reach_min and reach_max",
    )
    UNCERTAIN = (
        "uncertain",
        "move closer or sideways, or lower min_good_cut",
    )
    SETTLING = "settling", "go to tea/next_view, or halt for 1.4 s"
    OBSTRUCTED = (
        "obstructed",
        "look from another side, or check min_clearance and max_approach_angle",
    )
    NEAR_ARM = "near_arm", "wait for the other arm, or lower arm_spacing"
    SETUP = "setup", "go to tea/next_view, until the set-up turns are done"
    INCONSISTENT = "inconsistent", "wait a frame, or mend the fault that is named"
    BLIND = "blind", "back the camera off"
    OUT_OF_VIEW = "out_of_view", "go to tea/next_view, to see them again"
    UNCHECKED = "unchecked", "go to tea/next_view, to see whether they have gone"


Reasons = NDArray[Any]
"""A `Reason` for each shoot, or None where there is none."""


def by_name(counts: Counter[Reason]) -> Counter[str]:
    """Return the counts above zero, under the names that users see."""
    return Counter({reason.value: count for reason, count in counts.items() if count})
