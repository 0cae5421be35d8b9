"""One detection a shoot, whatever grades its candidates have."""

import cv2
import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from tea_perception.core.arrays import Bools, Floats, Ints, length
from tea_perception.core.boxes import box_iou

SAME_SHOOT_IOU = 0.45
MERGE_IOU = 0.55
MAX_SHOOTS = 2000
SAME_JOINT = 0.3
"""Points nearer than this, in lengths of the longer bud, are one place on one shoot."""


def best_of_each(xyxy: Floats, score: Floats, threshold: float) -> Ints:
    """Return the rows that pass the threshold and overlap no better one, best first."""
    xywh = np.column_stack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]]).astype(float)
    kept = cv2.dnn.NMSBoxes(xywh, score, threshold, SAME_SHOOT_IOU)  # type: ignore[arg-type]
    return np.array(kept, int)[:MAX_SHOOTS]


def repeats(keypoints_xy: Floats, leaves: Ints) -> Bools:
    """Return which of N shoots, best first, are a better one found again.

    Boxes cannot tell: a bud's own lies inside its shoot's, and so may a neighbour's. Two are one
    shoot if they share a tip, or if one's first node is on a node of the other.
    """
    rows, tip = np.arange(len(leaves)), keypoints_xy[:, 0]
    first, *lower = (keypoints_xy[rows, np.minimum(leaves, n) + 1] for n in (1, 2, 3))
    bud_px = length(tip - first)
    shares_top = np.minimum(cdist(tip, tip), cdist(first, first))
    same = shares_top < SAME_JOINT * np.maximum.outer(bud_px, bud_px)
    for node in lower:
        on_stem = cdist(first, node) < SAME_JOINT * np.minimum.outer(bud_px, bud_px)
        same |= on_stem | on_stem.T
    repeated = np.zeros(len(leaves), bool)
    for row in np.flatnonzero(np.tril(same, -1).any(1)):
        repeated[row] = (same[row, :row] & ~repeated[:row]).any()
    return repeated


def merge(xyxy: Floats, score: Floats, kept: Ints, values: Floats) -> Floats:
    """Return, for each kept candidate, the mean of (N, F) values over those that agree with it.

    Several anchors see each shoot. Their weighted mean is steadier than the best one alone.
    """
    if not len(kept):
        return np.empty((0, values.shape[1]))
    owner = cKDTree(xyxy[kept]).query(xyxy)[1]
    leader = kept[owner]
    agrees = (box_iou(xyxy, xyxy[leader]) >= MERGE_IOU) & (score >= score[leader] / 2)
    agrees[kept] = True
    rows = np.flatnonzero(agrees)
    rows = rows[np.argsort(owner[rows], kind="stable")]
    starts = np.searchsorted(owner[rows], np.arange(len(kept)))
    weight = score[rows, None].astype(float) ** 2
    return np.add.reduceat(values[rows] * weight, starts) / np.add.reduceat(weight, starts)
