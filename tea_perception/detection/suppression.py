"""One detection a shoot, whatever grades its candidates have."""

import cv2
import numpy as np

from tea_perception.arrays import Floats, Ints

SAME_SHOOT_IOU = 0.45
MERGE_IOU = 0.55
MAX_SHOOTS = 1000


def box_iou(a: Floats, b: Floats) -> Floats:
    """Return the (N, M) intersection over union of `xyxy` boxes."""
    width = np.minimum(a[:, 2:3], b[:, 2]) - np.maximum(a[:, 0:1], b[:, 0])
    height = np.minimum(a[:, 3:4], b[:, 3]) - np.maximum(a[:, 1:2], b[:, 1])
    shared = width.clip(min=0) * height.clip(min=0)
    areas = (a[:, 2:] - a[:, :2]).prod(1)[:, None] + (b[:, 2:] - b[:, :2]).prod(1)
    return shared / (areas - shared + 1e-9)


def suppress(xyxy: Floats, score: Floats, threshold: float) -> tuple[Ints, Floats]:
    """Return the K best candidates at or over the threshold, and (K, N) weights that sum to 1.

    Several anchors see each shoot. Their weighted mean is steadier than the best one alone.
    """
    xywh = np.column_stack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]]).astype(float)
    kept = np.array(cv2.dnn.NMSBoxes(xywh, score, threshold, SAME_SHOOT_IOU), int)[:MAX_SHOOTS]  # type: ignore[arg-type]
    agrees = (box_iou(xyxy[kept], xyxy) >= MERGE_IOU) & (score >= score[kept, None] / 2)
    weights = agrees * score**2
    return kept, weights / weights.sum(1, keepdims=True)
