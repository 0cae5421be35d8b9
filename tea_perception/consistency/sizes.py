"""Whether the shoots have a size that tea can have. It needs no motion."""

import numpy as np

from tea_perception.consistency.faults import Cause, Fault
from tea_perception.core.arrays import length
from tea_perception.locating.sightings import Sightings

_BUD_M = (0.005, 0.045)
"""Real ones are 7 to 25 mm long."""
_MIN_SHOOTS, _LEAST_SCORE = 5, 0.23


def impossible_size(seen: Sightings, now_ns: int) -> Fault | None:
    tops = seen.keypoints[seen.body.measured & (seen.score >= _LEAST_SCORE), :2]
    if len(tops) < _MIN_SHOOTS:
        return None
    bud_m = float(np.median(length(tops[:, 0] - tops[:, 1])))
    return (
        None
        if _BUD_M[0] <= bud_m <= _BUD_M[1]
        else Fault(Cause.IMPOSSIBLE_SIZE, 1000 * bud_m, now_ns)
    )
