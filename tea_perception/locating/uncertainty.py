"""How far one sighting can be trusted.

The constants are fitted on simulated rows by tools/fit_uncertainty.py, so that the 95% ellipsoid
holds the truth. They belong to the shipped model's errors, and to models tuned from it.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Floats, outer, unit
from tea_perception.core.boxes import box_area, box_overlap
from tea_perception.core.grades import GRADES
from tea_perception.frames.frame import Frame


class Weights(NamedTuple):
    across: float = 0.46
    """σ across the ray, in the keypoint's own expected error."""
    along: float = 0.94
    stem: float = 0.32
    """σ along the ray, and added along the stem, in the same unit."""
    floor_mm: float = 2.21
    """σ in every direction that no keypoint betters."""
    scatter: float = 0.23
    """σ along the ray, in the scatter of the body's depth."""
    score: float = 0.86
    """This and the next three are exponents: how fast σ grows with each sign of trouble."""
    unseen: float = 0.68
    covered: float = 1.37
    crowded: float = 0.58
    leaf: float = 0.37
    """Log odds for each further leaf, since leaves get hidden and are never invented."""
    covered_leaf: float = 0.32


WEIGHTS = Weights()
_TYPICAL_SCORE = 0.55
_IN_FRONT_M = 0.008
_BELOW = np.array([0.0, 0.2, 0.4, 0.6])[:, None]
"""Places on the stem under the lowest node, in lengths of the shoot."""
_NEIGHBOURS = 4


def covered_share(frame: Frame, tip: Floats, base: Floats) -> Floats:
    """Return how much of the stem under each (N, 3) lowest node is behind something nearer."""
    stem = base[:, None] + _BELOW * (base - tip)[:, None]
    xy = frame.camera.project(stem)
    depth = frame.depth_at(xy)
    hidden = np.where(depth > 0, depth < stem[..., 2] - _IN_FRONT_M, 0.5)
    return np.where(frame.camera.contains(xy), hidden, 1.0).mean(1)


def crowding(xyxy: Floats) -> Floats:
    """Return the largest share of itself, or of a neighbour, that each box has in common."""
    count = min(_NEIGHBOURS, len(xyxy))
    if count < 2:
        return np.zeros(len(xyxy))
    centres = xyxy[:, :2] + xyxy[:, 2:]
    others = xyxy[cKDTree(centres).query(centres, count)[1][:, 1:]]
    smaller = np.minimum(box_area(xyxy)[:, None], box_area(others))
    return (box_overlap(xyxy[:, None], others) / smaller).max(1)


def allowing_for_hidden_leaves(grade_probabilities: Floats, covered: Floats) -> Floats:
    tilt = WEIGHTS.leaf + WEIGHTS.covered_leaf * covered
    odds = grade_probabilities * np.exp(np.outer(tilt, np.arange(len(GRADES))))
    return odds / odds.sum(1, keepdims=True)


def distrust(score: Floats, visible: Floats, covered: Floats, crowded: Floats) -> Floats:
    """Return the factor on a keypoint's expected error, for what the network cannot know."""
    exponent = WEIGHTS.unseen * (1 - visible) + WEIGHTS.covered * covered
    return (_TYPICAL_SCORE / score) ** WEIGHTS.score * np.exp(exponent + WEIGHTS.crowded * crowded)


def node_covariance(
    node: Floats, axis: Floats, spread_m: Floats, scatter_m: Floats, noise_m: Floats
) -> Floats:
    """Return (N, 3, 3): long along the ray, which depth decides, and along the stem."""
    ray = outer(unit(node))
    along = (WEIGHTS.along * spread_m) ** 2 + (WEIGHTS.scatter * scatter_m) ** 2 + noise_m**2
    across = (WEIGHTS.across * spread_m)[:, None, None] ** 2 * (np.eye(3) - ray)
    return across + along[:, None, None] * ray + outer(axis * WEIGHTS.stem * spread_m[:, None])
