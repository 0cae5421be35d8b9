"""What the tracker is told of the picking so far."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Pins:
    """Tracks, by number, that a planner has answered for or looked at."""

    kept: Ints
    """Not to be forgotten, however long the camera looks away."""
    cut: Ints
    stub_from_bud: Floats
    """(len(cut), 3): where each was cut. It is relative, so that it moves with its track."""

    @classmethod
    def none(cls) -> "Pins":
        return cls(np.empty(0, int), np.empty(0, int), np.empty((0, 3)))
