"""Where a blade meets stems. It is the plane through a cut's position, square to its axis."""

import numpy as np

from tea_perception.core.arrays import Floats, dot, length

REACH_M = 0.01
"""How far from the position it still cuts."""
STALK_M = 0.01
"""As much stalk as a grower allows under a shoot's lowest node."""


def crossings(start: Floats, end: Floats, axis: Floats) -> tuple[Floats, Floats]:
    """Return how far from the cut the plane crosses each straight stem, and how far along it.

    The (..., 3) ends are relative to the cut. A stem that is not crossed is infinitely far.
    """
    first, last = dot(start, axis), dot(end, axis)
    share = first / np.where(first == last, np.nan, first - last)
    distance = np.nan_to_num(length(start + (end - start) * share[..., None]), nan=np.inf)
    return np.where(first * last <= 0, distance, np.inf), share
