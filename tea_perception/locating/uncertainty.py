"""How far one sighting can be trusted. The weights are the model's own calibration."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Floats
from tea_perception.core.boxes import box_area, box_overlap
from tea_perception.frames.frame import Frame
from tea_perception.locating.sightings import Sightings
from tea_perception.models.calibration import Calibration

BEARING_FREEDOM, DEPTH_FREEDOM = 4.0, 2.0
"""Of Student's t. Depth has the longer tail, since it is often that of another surface."""
NO_DEPTH_M = 0.3
"""The scale of the error of a range that was only assumed."""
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


def sigmas(weights: Calibration, seen: Sightings) -> tuple[Floats, Floats]:
    """Return (N, 5) twice: the scale of each keypoint's error across its ray, and along it.

    The first is in radians, the second in metres. Both errors have long tails.
    """
    of_shoot = weights.covered * seen.covered + weights.crowded * seen.crowded
    of_shoot = of_shoot + weights.score * np.log(_TYPICAL_SCORE / seen.score)
    of_keypoint = weights.unseen * (1 - seen.visible) + weights.absent * (1 - seen.exists)
    spread_rad = seen.spread_rad * np.exp(of_shoot[:, None] + of_keypoint)
    of_body = (weights.scatter * seen.scatter_m) ** 2 + seen.noise_m**2
    of_body = of_body + (weights.unsupported_mm / 1000 * (1 - seen.support)) ** 2
    along_m = np.sqrt((weights.along * spread_rad * seen.range_m) ** 2 + of_body[:, None])
    return weights.across * spread_rad, np.where(seen.has_depth[:, None], along_m, NO_DEPTH_M)


def tail_weight(squared: Floats, dimensions: int, freedom: float) -> Floats:
    """Return how much an error counts under Student's t, given its square in units of its scale."""
    return (freedom + dimensions) / (freedom + squared)
