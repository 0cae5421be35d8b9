"""Cutting the close reader's windows out of an image."""

import math

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.boxes import long_side
from tea_perception.core.window import BUD_PX, LEAST_BUD, NODE_XY, WINDOW_XY
from tea_perception.detection.scaling import halvings, warped

_MOST_HALVINGS = 3


def windows_on(ends_xy: Floats, xyxy: Floats) -> Floats:
    """Return the (N, 2, 3) similarities from an image to the windows on N shoots.

    `ends_xy` is (N, 2, 2), as `bud_ends` gives it.
    """
    tip, node = ends_xy.swapaxes(0, 1)
    scale = BUD_PX / np.maximum(length(tip - node), LEAST_BUD * long_side(xyxy) + 1)
    angle = np.arctan2(*(node - tip).T)
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    linear = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
    return np.concatenate([linear, np.array(NODE_XY)[:, None] - linear @ node[..., None]], 2)


def scale_of(matrices: Floats) -> Floats:
    """Return a window's pixels to one of the image, for (..., 2, 3) similarities."""
    return length(matrices[..., 0, :2])


def cut(rgb: Pixels, matrix: Floats) -> Pixels:
    """Return one window. A large shoot is cut large and then shrunk, so that it does not alias."""
    factor = 2 ** min(halvings(math.hypot(*matrix[0, :2])), _MOST_HALVINGS)
    large = warped(rgb, factor * matrix, (factor * WINDOW_XY[0], factor * WINDOW_XY[1]))
    return cv2.resize(large, WINDOW_XY, interpolation=cv2.INTER_AREA) if factor > 1 else large


def in_image(xy: Floats, matrices: Floats) -> Floats:
    """Map (N, K, 2) points of N windows back to the image."""
    return (
        (xy - matrices[:, None, :, 2]) @ matrices[..., :2] / scale_of(matrices)[:, None, None] ** 2
    )
