"""Making a short recording last."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import TypeVar

T = TypeVar("T")


def back_and_forth(frames: Sequence[T]) -> Iterator[T]:
    """Play forwards and backwards for ever, so that the camera never jumps or stands still."""
    return cycle([*frames, *frames[-2:0:-1]])
