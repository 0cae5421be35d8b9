"""Affine maps of images whose origin is the first pixel's corner."""

import math

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels

PADDING = (114, 114, 114)


def halvings(scale: float) -> int:
    """Return how often to halve an image before it is warped to this scale without aliasing."""
    return max(int(0.35 - math.log2(scale)), 0)


def warped(image: Pixels, matrix: Floats, size_xy: tuple[int, int]) -> Pixels:
    """Apply a (2, 3) affine map. Beyond the image there is padding, with an alpha of 0."""
    # OpenCV puts the origin at the first pixel's centre, and labels put it at the corner.
    shifted = np.array([[a, b, c + (a + b - 1) / 2] for a, b, c in matrix.tolist()])
    return cv2.warpAffine(image, shifted, size_xy, borderValue=(*PADDING, 0))
