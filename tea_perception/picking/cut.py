"""Where on a shoot to cut."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows, length, outer, unit
from tea_perception.core.grades import GRADES
from tea_perception.locating.observations import Observations
from tea_perception.settings import Settings

_LEAVES = np.arange(len(GRADES))


@dataclass(frozen=True)
class Cuts(Rows):
    position: Floats
    axis: Floats
    """Along the stem, towards the tip."""
    covariance: Floats
    taken: Ints
    """The grade that the cut takes."""


def max_leaves(settings: Settings) -> int:
    """Return the most leaves that a cut takes."""
    return GRADES.index(settings.pick_standard or GRADES[-1])


def place_cuts(shoots: Observations, settings: Settings) -> Cuts:
    """Cut below the lowest node taken, and never past half of the internode under it."""
    rows, seen = np.arange(len(shoots)), shoots.grade
    taken = np.minimum(seen, max_leaves(settings))
    tip, nodes = shoots.keypoints[:, 0], shoots.keypoints[:, 1:]
    node = nodes[rows, taken]
    # The whole shoot gives a far steadier direction than the few pixels of one internode.
    axis = unit(tip - nodes[rows, seen])
    internode = length(node - nodes[rows, np.minimum(taken + 1, seen)])
    offset = np.minimum(settings.cut_offset, np.where(seen > taken, internode / 2, np.inf))
    # If the leaves were miscounted, the cut belongs under another node.
    elsewhere = nodes[:, np.minimum(_LEAVES, max_leaves(settings))] - node[:, None]
    doubt = np.einsum("ng,ngij->nij", shoots.grade_probabilities, outer(elsewhere))
    covariance = shoots.covariance + doubt + shoots.floor_m[:, None, None] ** 2 * np.eye(3)
    return Cuts(node - axis * offset[:, None], axis, covariance, taken)
