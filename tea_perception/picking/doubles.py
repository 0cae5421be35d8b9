"""One pick a shoot, even where it is tracked twice: say, as a bud and as a whole shoot."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Ints
from tea_perception.picking.ledger import Ledger
from tea_perception.tracking.tracks import Tracks

SAME_BUD_M = 0.013
"""Under the 15 mm at which neighbours must stay apart."""


def doubled(tracks: Tracks, ledger: Ledger, rows: Ints, leaves: Ints) -> Bools:
    """Return which rows, with that many leaves, share a bud with a track that speaks for the shoot.

    That is one which a planner has answered for or been offered, or else the longer: the shorter
    would cut above leaves that have been seen. It speaks even while it is itself withheld.
    """
    rivals = ledger.answered & tracks.around(tracks.bud[rows], 2 * SAME_BUD_M)
    all_leaves = np.zeros(len(tracks), int)
    rivals[rows] |= tracks.confirmed[rows] & ~tracks.gone[rows] & ~tracks.doubted[rows]
    all_leaves[rows], own = leaves, np.flatnonzero(rivals)
    pairs = own[cKDTree(tracks.bud[own]).query_pairs(SAME_BUD_M, output_type="ndarray")]
    support = tracks.evidence.views * tracks.evidence.score
    weakest_first = support, all_leaves, ledger.offered, ledger.failures, ledger.picked
    weaker = np.take_along_axis(pairs, np.lexsort([c[pairs] for c in weakest_first])[:, :1], 1)
    return np.isin(rows, weaker)
