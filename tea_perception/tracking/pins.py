"""What the tracker is told of the picking so far."""

from typing import NamedTuple

from tea_perception.core.arrays import Ints


class Pins(NamedTuple):
    """Tracks, by number."""

    kept: Ints
    """A planner has answered for or looked at them, so they are not to be forgotten."""
    offered: Ints
    """A planner knows their ids, so they are not to be merged into others."""
    cut: Ints
    """They were reported as picked, so their estimates stay as they were."""
