"""How far one sighting can be trusted. The weights are the model's own calibration."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Floats, outer, unit
from tea_perception.core.boxes import box_area, box_overlap
from tea_perception.core.grades import GRADES
from tea_perception.frames.frame import Frame
from tea_perception.models.calibration import Calibration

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


def allowing_for_hidden_leaves(
    weights: Calibration, grade_probabilities: Floats, covered: Floats
) -> Floats:
    tilt = weights.leaf + weights.covered_leaf * covered
    odds = grade_probabilities * np.exp(np.outer(tilt, np.arange(len(GRADES))))
    return odds / odds.sum(1, keepdims=True)


def distrust(
    weights: Calibration, score: Floats, visible: Floats, covered: Floats, crowded: Floats
) -> Floats:
    """Return the factor on a keypoint's expected error, for what the network cannot know."""
    exponent = weights.unseen * (1 - visible) + weights.covered * covered
    return (_TYPICAL_SCORE / score) ** weights.score * np.exp(exponent + weights.crowded * crowded)


def node_covariance(
    weights: Calibration,
    node: Floats,
    axis: Floats,
    spread_m: Floats,
    scatter_m: Floats,
    noise_m: Floats,
) -> Floats:
    """Return (N, 3, 3): long along the ray, which depth decides, and along the stem."""
    ray = outer(unit(node))
    along = (weights.along * spread_m) ** 2 + (weights.scatter * scatter_m) ** 2 + noise_m**2
    across = (weights.across * spread_m)[:, None, None] ** 2 * (np.eye(3) - ray)
    return across + along[:, None, None] * ray + outer(axis * weights.stem * spread_m[:, None])
