"""One pick a shoot, and none on a stub: the rule for when two cuts are of one stem.

A shoot may be tracked twice, say as a bud and as a whole shoot. And the leaves that a cut leaves
behind can pass for a shoot.
"""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Floats, Ints

NEAR_M = 0.007
NO_RIVAL = -1
_OVER_CUT = np.linspace(0, 1, 8)[:, None]
_UNDER_CUT_M = np.linspace(0.005, 0.03, 6)[:, None]


def rivals(tips: Floats, cuts: Floats, axes: Floats, rank: Floats) -> Ints:
    """Return for each of N cuts that of the same stem to which it yields, or `NO_RIVAL`.

    Two are of one stem if either lies on the other's, from the tip to 3 cm under the cut. A cut
    yields to one of a higher `rank`, unless that rank is not above 0, or that cut yields itself.
    """
    taken = cuts[:, None] + _OVER_CUT * (tips - cuts)[:, None]
    stems = np.concatenate([taken, cuts[:, None] - _UNDER_CUT_M * axes[:, None]], 1)
    along = cKDTree(stems.reshape(-1, 3), balanced_tree=False)
    near = along.sparse_distance_matrix(cKDTree(cuts), NEAR_M, output_type="ndarray")
    pairs = np.column_stack([near["i"] // stems.shape[1], near["j"]])
    place = np.argsort(np.argsort(-rank, kind="stable"))
    pairs = np.take_along_axis(pairs, place[pairs].argsort(1), 1)
    pairs = pairs[(pairs[:, 0] != pairs[:, 1]) & (rank[pairs[:, 0]] > 0)]
    rival = np.full(len(cuts), NO_RIVAL)
    for first, second in pairs[np.argsort(place[pairs[:, 0]], kind="stable")].tolist():
        if rival[first] == rival[second] == NO_RIVAL:
            rival[second] = first
    return rival
