"""One transform, in a form that can be compared with others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError
from tea_perception.streams.messages import Message, child_of, frame_of, pose_of, stamp_of

_LEVER_M = 0.3
"""A turn counts as the shift that it gives at this distance, about that of the shoots."""
_SAME_M = 0.001


class Sample(NamedTuple):
    stamp_ns: int
    parent: str
    values: tuple[float, ...]
    """The translation, then the quaternion."""
    message: Message

    @classmethod
    def of(cls, stamped: Message) -> "Sample":
        """Read a `TransformStamped`, or raise what is wrong with it."""
        pose_of(stamped.transform)
        if stamp_of(stamped) < 0 or frame_of(stamped) in ("", child_of(stamped)):
            raise InputError("a transform needs a stamp and two frames")
        t, q = stamped.transform.translation, stamped.transform.rotation
        values = t.x, t.y, t.z, q.x, q.y, q.z, q.w
        return cls(stamp_of(stamped), frame_of(stamped), values, stamped)

    def distance_m(self, other: "Sample") -> float:
        return float(np.linalg.norm(steps_m([self, other])))

    def agrees(self, other: "Sample") -> bool:
        same_value = self.values == other.values or self.distance_m(other) < _SAME_M
        return same_value and self.parent == other.parent


def steps_m(samples: Sequence[Sample]) -> Floats:
    """Return (N - 1, 7) changes from each sample to the next. Their lengths are in metres."""
    values = np.array([sample.values for sample in samples])
    quaternions = values[:, 3:]
    # q and -q are one rotation, and a small turn changes q by half its angle.
    flips = np.where(np.sum(quaternions[1:] * quaternions[:-1], 1) < 0, -1, 1)
    quaternions *= 2 * _LEVER_M / np.linalg.norm(quaternions, axis=1, keepdims=True)
    quaternions[1:] *= np.cumprod(flips)[:, None]
    return np.diff(values, axis=0)
