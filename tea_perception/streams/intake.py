"""The three operations that turn messages into frames, and our own way of doing them."""

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import NDArray

from tea_perception.frames.pose import Pose
from tea_perception.streams import decoding
from tea_perception.streams.messages import Message, stamp_of
from tea_perception.streams.pairing import Pairer
from tea_perception.streams.transforms import TransformTree

MAX_WAITING_IMAGES = 150
"""5 s at 30 Hz."""

Paired = Callable[[Message, Message], None]
AddImage = Callable[[int, Message], None]


class Intake(Protocol):
    def pairer(self, max_skew_ns: int, paired: Paired) -> AddImage:
        """Return a new, empty pairer that takes a stream's number and its message."""

    def unpack(self, message: Message) -> NDArray[Any]:
        """Return the pixels of a checked `Image`, in its own encoding."""

    def add_transform(self, stamped: Message, *, static: bool) -> None: ...

    def lookup(self, target: str, source: str, stamp_ns: int) -> Pose:
        """Return the pose of `source` in `target`, or raise `MissingTransformError`."""

    def forget_motion(self) -> None:
        """Drop all but the static transforms."""


class BuiltinIntake(TransformTree):
    def pairer(self, max_skew_ns: int, paired: Paired) -> AddImage:
        return Pairer(max_skew_ns, paired).add

    def unpack(self, message: Message) -> NDArray[Any]:
        return decoding.unpack(message)


class PatientIntake(BuiltinIntake):
    """For recordings, where an image may wait for a partner that was logged seconds later."""

    def __init__(self, period_ns: int = 0) -> None:
        """A pair that comes within `period_ns` of the last one taken is never decoded."""
        super().__init__()
        self._period_ns = period_ns
        self.passed_over = 0

    def pairer(self, max_skew_ns: int, paired: Paired) -> AddImage:
        due_ns = 0

        def thinned(colour: Message, depth: Message) -> None:
            nonlocal due_ns
            if stamp_of(colour) < due_ns:
                self.passed_over += 1
            else:
                due_ns = stamp_of(colour) + self._period_ns
                paired(colour, depth)

        return Pairer(max_skew_ns, thinned, MAX_WAITING_IMAGES).add
