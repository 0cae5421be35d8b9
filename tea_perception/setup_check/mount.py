"""Which transform holds the camera on the robot, and what it should be."""

import re
from dataclasses import dataclass
from itertools import takewhile

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import Frame
from tea_perception.frames.pose import Pose
from tea_perception.streams.transforms import TransformTree

_STREAM = re.compile(r"_(colou?r|rgb|depth|optical|link|frame)")
"""In a frame's name, what comes before this is the camera's."""


@dataclass(frozen=True)
class Mount:
    parent: str
    child: str
    recorded: Pose
    """`child` in `parent`."""
    optical: Pose
    """The optical frame in `child`."""
    is_new: bool = False
    """Whether `/tf` places `child` itself, so that `parent` has yet to be put between them."""

    @classmethod
    def of(cls, tf: TransformTree, frame: Frame, child: str = "") -> "Mount":
        """Find the link above the frames that the camera's driver publishes, or above `child`."""
        fixed = tf.fixed_above(frame.frame_id)
        child = child.lstrip("/") or _root_of_camera(fixed)
        if child not in fixed:
            raise InputError(
                f"--link {child!r} is not a frame that the camera is fixed to; those are {fixed}"
            )
        optical = tf.lookup(child, frame.frame_id, frame.stamp_ns) @ frame.axes
        if child == fixed[-1]:
            return cls(f"{child}_mount", child, Pose.identity(), optical, is_new=True)
        parent = fixed[fixed.index(child) + 1]
        return cls(parent, child, tf.lookup(parent, child, frame.stamp_ns), optical)

    def corrected(self, error: Pose) -> Pose:
        """Return `child` in `parent`, given the true optical frame in the recorded one."""
        return self.recorded @ self.optical @ error @ self.optical.inverse()


def _root_of_camera(fixed: list[str]) -> str:
    """Drivers start each of their frames with the camera's name."""
    name = _STREAM.split(fixed[0])[0]
    own = list(takewhile(lambda frame: frame.startswith(name), fixed))
    # No driver hangs the optical frame straight from a link of its own: a robot's model does.
    by_hand = own == fixed and len(own) == 2 and not own[1].endswith("_frame")
    return own[0] if by_hand else own[-1]
