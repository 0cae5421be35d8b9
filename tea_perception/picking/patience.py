"""Waiting with a shoot while the camera's motion still adds views of it.

An arm acts on a pick as it is first listed. Listed as soon as its chance is enough, it would be at
its luckiest moment, and the better cut of a few frames later would come too late.
"""

from scipy.special import expit, logit

from tea_perception.core.arrays import Bools, Floats, Ints
from tea_perception.frames.frame import NS
from tea_perception.tracking.tracks import Tracks
from tea_perception.tracking.views import MAX_VIEWS

_MARGIN = 2.0
"""Log odds over the least chance, for a shoot that has all its views still to come."""
_HALTED_REPEATS = 2
_LOST_NS = NS // 4


def worth_waiting(tracks: Tracks, rows: Ints, chance: Floats, least: float, now_ns: int) -> Bools:
    """Return which rows to withhold yet. A halt ends the wait, as does losing sight of one."""
    views = tracks.evidence.views[rows]
    passing = (views > 1) & (tracks.repeats[rows] < _HALTED_REPEATS)
    passing &= now_ns - tracks.seen_ns[rows] < _LOST_NS
    return passing & (chance < expit(logit(least) + _MARGIN * (1 - views / MAX_VIEWS)))
