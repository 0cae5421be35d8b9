"""One pick a shoot, even where it is tracked twice: say, as a bud and as a whole shoot."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Ints
from tea_perception.picking.ledger import Ledger
from tea_perception.tracking.tracks import Tracks

SAME_BUD_M = 0.013
"""Under the 15 mm at which neighbours must stay apart."""


def doubled(tracks: Tracks, ledger: Ledger, rows: Ints) -> Bools:
    """Return which rows share their bud with a track that speaks for the shoot.

    That is one which a planner has answered for, or else the longer: the shorter would cut above
    leaves that have been seen. It speaks even while it is itself withheld.
    """
    rivals = ledger.picked.copy()
    rivals[rows] = tracks.confirmed[rows] & ~tracks.gone[rows]
    own = np.flatnonzero(rivals)
    pairs = own[cKDTree(tracks.shoot.bud[own]).query_pairs(SAME_BUD_M, output_type="ndarray")]
    leaves = tracks.shoot.grade_probabilities[pairs].argmax(-1)
    # The last claim counts most: picked, then failed, then longer, then better seen.
    claims = tracks.weight[pairs], leaves, ledger.failures[pairs], ledger.picked[pairs]
    weaker = np.take_along_axis(pairs, np.lexsort(claims)[:, :1], 1)
    return np.isin(rows, weaker)
