"""Boxes in an image, as (..., 4) `xyxy` arrays."""

import numpy as np

from tea_perception.core.arrays import Floats


def box_overlap(a: Floats, b: Floats) -> Floats:
    """Return the area that (..., 4) `xyxy` boxes share, pair by pair."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def box_area(xyxy: Floats) -> Floats:
    return (xyxy[..., 2] - xyxy[..., 0]) * (xyxy[..., 3] - xyxy[..., 1])


def long_side(xyxy: Floats) -> Floats:
    return (xyxy[:, 2:] - xyxy[:, :2]).max(1)


def box_iou(a: Floats, b: Floats) -> Floats:
    shared = box_overlap(a, b)
    return shared / (box_area(a) + box_area(b) - shared + 1e-9)
