"""Keeping the blade off a stem that has been cut, whatever is detected on it."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats
from tea_perception.picking.cut import Cuts
from tea_perception.picking.ledger import Ledger
from tea_perception.tracking.tracks import LONGEST_SHOOT_M, Tracks

_NEAR_M = 0.008
_UNDER_CUT_M = np.linspace(0, 0.03, 7)[:, None]
_OVER_CUT = np.linspace(0, 1, 8)[:, None]
_POINTS = len(_OVER_CUT) + len(_UNDER_CUT_M)


def on_stub(tracks: Tracks, ledger: Ledger, positions: Floats) -> Bools:
    """Return which of (N, 3) cuts lie on the stem of a picked shoot, from its tip to under its cut.

    The leaves that a cut leaves can pass for a shoot, and an old track can outlast its shoot.
    """
    rows = np.flatnonzero(ledger.picked & tracks.around(positions, LONGEST_SHOOT_M))
    if not len(rows):
        return np.zeros(len(positions), bool)
    cut = tracks.bud[rows] + ledger.cut_from_bud[rows]
    stems = _stems(tracks.places.keypoints[rows, 0], cut, ledger.axis[rows])
    return np.isfinite(stems.query(positions, distance_upper_bound=_NEAR_M)[0])


def on_anothers_stem(tips: Floats, cuts: Cuts, listed: Bools) -> Bools:
    """Return which cuts would be on the stub of another, which goes first.

    That is one which has been `listed` before, or else the surer. Without them a planner can cut a
    whole list, and meet no stem twice.
    """
    yields = np.zeros(len(cuts), bool)
    if len(cuts) > 1:
        near = _stems(tips, cuts.position, cuts.axis).query_ball_point(
            cuts.position, _NEAR_M, return_sorted=True
        )
        rank = listed + cuts.chance - 1e-9 * np.arange(len(cuts))
        close = np.flatnonzero([n[0] // _POINTS != n[-1] // _POINTS for n in near])
        for row in close[np.argsort(-rank[close])]:
            others = np.array(near[row], int) // _POINTS
            yields[row] = ((rank[others] > rank[row]) & ~yields[others]).any()
    return yields


def _stems(tips: Floats, cuts: Floats, axes: Floats) -> cKDTree:
    taken = cuts[:, None] + _OVER_CUT * (tips - cuts)[:, None]
    left = cuts[:, None] - _UNDER_CUT_M * axes[:, None]
    return cKDTree(np.concatenate([taken, left], 1).reshape(-1, 3), balanced_tree=False)
