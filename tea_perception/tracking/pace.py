"""Which frames the networks search. Between two of them, the tracks and tf stand in."""

import numpy as np

from tea_perception.core.arrays import Floats, length
from tea_perception.frames.frame import NS, Frame

MOST_TRAVEL_M = 0.02
"""Of the camera, or of what it looks at. A faster robot has fewer frames of each shoot."""
_WATCHED = np.array([[0, 0, 0], [0.1, 0, 0.25]])


class Pace:
    def __init__(self) -> None:
        self._last: tuple[int, Floats] | None = None

    def is_due(self, frame: Frame, period: float) -> bool:
        """Return whether to search this frame, which then counts as searched."""
        if frame.target is None:
            return True
        places = frame.target.pose.apply(_WATCHED)
        if self._last is not None:
            stamp_ns, before = self._last
            soon = 0 <= frame.stamp_ns - stamp_ns < period * NS
            if soon and length(places - before).max() < MOST_TRAVEL_M:
                return False
        self._last = frame.stamp_ns, places
        return True
