"""Keeping the blade off a stem that has been cut, whatever is detected on it."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats
from tea_perception.picking.ledger import Ledger
from tea_perception.tracking.tracks import LONGEST_SHOOT_M, Tracks

_NEAR_M = 0.008
_UNDER_CUT_M = np.linspace(0, 0.03, 7)[:, None]
_OVER_CUT = np.linspace(0, 1, 8)[:, None]


def on_stub(tracks: Tracks, ledger: Ledger, positions: Floats) -> Bools:
    """Return which of (N, 3) cuts lie on the stem of a picked shoot, from its tip to under its cut.

    The leaves that a cut leaves can pass for a shoot, and an old track can outlast its shoot.
    """
    rows = np.flatnonzero(ledger.picked & tracks.around(positions, LONGEST_SHOOT_M))
    if not len(rows):
        return np.zeros(len(positions), bool)
    cut = (tracks.bud[rows] + ledger.cut_from_bud[rows])[:, None]
    taken = cut + _OVER_CUT * (tracks.places.keypoints[rows, :1] - cut)
    stems = np.concatenate([taken, cut - _UNDER_CUT_M * ledger.axis[rows, None]], 1).reshape(-1, 3)
    return np.isfinite(
        cKDTree(stems, balanced_tree=False).query(positions, distance_upper_bound=_NEAR_M)[0]
    )
