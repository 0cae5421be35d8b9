"""Where on a shoot to cut."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows, length, outer, unit
from tea_perception.core.grades import GRADES
from tea_perception.locating.observations import Observations
from tea_perception.locating.uncertainty import floor_covariance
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


def leaves_taken(seen: Ints, settings: Settings) -> Ints:
    standard = settings.pick_standard
    return np.minimum(seen, GRADES.index(standard)) if standard else seen


def place_cuts(shoots: Observations, settings: Settings) -> Cuts:
    """Cut below the lowest node taken, and never past half of the internode under it."""
    rows, seen = np.arange(len(shoots)), shoots.grade
    taken = leaves_taken(seen, settings)
    tip, nodes = shoots.keypoints[:, 0], shoots.keypoints[:, 1:]
    node = nodes[rows, taken]
    # The whole shoot gives a far steadier direction than the few pixels of one internode.
    axis = unit(tip - nodes[rows, seen])
    internode = length(node - nodes[rows, np.minimum(taken + 1, seen)])
    offset = np.minimum(settings.cut_offset, np.where(seen > taken, internode / 2, np.inf))
    # If the leaves were miscounted, the cut belongs under another node.
    elsewhere = nodes[:, leaves_taken(_LEAVES, settings)] - node[:, None]
    doubt = np.einsum("ng,ngij->nij", shoots.grade_probabilities, outer(elsewhere))
    covariance = shoots.covariance + doubt + floor_covariance()
    return Cuts(node - axis * offset[:, None], axis, covariance, taken)
