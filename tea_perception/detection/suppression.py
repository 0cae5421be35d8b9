"""One detection a shoot, whatever grades its candidates have."""

import cv2
import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from tea_perception.core.arrays import Bools, Floats, Ints, length
from tea_perception.core.boxes import box_iou
from tea_perception.detection.shoots import bud_ends

SAME_SHOOT_IOU = 0.45
MERGE_IOU = 0.55
MAX_SHOOTS = 2000
SAME_JOINT = 0.4
"""Points nearer than this, in lengths of the longer bud, are one place on one shoot."""
LEAF_WORTH = 1.3
"""A factor on the score for each leaf, since the shorter reading would cut above seen leaves."""


def best_of_each(xyxy: Floats, score: Floats, threshold: float) -> Ints:
    """Return the rows that pass the threshold and overlap no better one, best first."""
    rows = np.flatnonzero(score > threshold)
    xywh = np.column_stack([xyxy[rows, :2], xyxy[rows, 2:] - xyxy[rows, :2]])
    kept = cv2.dnn.NMSBoxes(xywh.tolist(), score[rows].tolist(), threshold, SAME_SHOOT_IOU)
    return rows[np.array(kept, int)]


def repeats(keypoints_xy: Floats, leaves: Ints, score: Floats) -> Bools:
    """Return which of N shoots are another one found again: its tip and its first node both.

    Boxes cannot tell: a bud's own lies inside its shoot's, and so may a neighbour's.
    """
    order = np.argsort(-score * LEAF_WORTH**leaves, kind="stable")
    tip, first = bud_ends(keypoints_xy, leaves)[order].swapaxes(0, 1)
    bud_px = length(tip - first)
    apart_px = np.maximum(cdist(tip, tip), cdist(first, first))
    same = apart_px < SAME_JOINT * np.maximum.outer(bud_px, bud_px)
    repeated = np.zeros(len(leaves), bool)
    for row in np.flatnonzero(np.tril(same, -1).any(1)):
        repeated[row] = (same[row, :row] & ~repeated[:row]).any()
    return repeated[np.argsort(order)]


def merge(xyxy: Floats, score: Floats, kept: Ints, values: Floats) -> Floats:
    """Return, for each kept candidate, the mean of (N, F) values over those that agree with it.

    Several anchors see each shoot. Their weighted mean is steadier than the best one alone.
    """
    if not len(kept):
        return np.empty((0, values.shape[1]))
    rows = np.flatnonzero(score >= score[kept].min() / 2)
    owner = cKDTree(xyxy[kept]).query(xyxy[rows])[1]
    leader = kept[owner]
    agrees = (box_iou(xyxy[rows], xyxy[leader]) >= MERGE_IOU) & (score[rows] >= score[leader] / 2)
    order = np.flatnonzero(agrees | (rows == leader))
    order = order[np.argsort(owner[order], kind="stable")]
    rows, starts = rows[order], np.searchsorted(owner[order], np.arange(len(kept)))
    weight = score[rows, None].astype(float) ** 2
    return np.add.reduceat(values[rows] * weight, starts) / np.add.reduceat(weight, starts)
