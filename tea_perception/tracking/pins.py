"""What the tracker is told of the picking so far."""

from dataclasses import dataclass

from tea_perception.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Pins:
    """Tracks, by number, that a planner has finished with."""

    kept: Ints
    """Not to be forgotten, however long the camera looks away."""
    cut: Ints
    stub_from_bud: Floats
    """(len(cut), 3): where each was cut. It is relative, so that it moves with its track."""
