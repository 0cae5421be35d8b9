"""Bringing an image to the size of a network's input."""

import math

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels

PADDING = (114, 114, 114)


def scaled(rgb: Pixels, scale: float) -> Pixels:
    height, width = (max(round(side * scale), 1) for side in rgb.shape[:2])
    # Above a half, interpolation skips no pixel, and is several times faster.
    method = cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR
    return cv2.resize(rgb, (width, height), interpolation=method)


def halvings(scale: float) -> int:
    """Return how often to halve an image before it is warped to this scale without aliasing."""
    return max(int(0.35 - math.log2(scale)), 0)


def warped(image: Pixels, matrix: Floats, size_xy: tuple[int, int]) -> Pixels:
    """Apply a (2, 3) affine map. Beyond the image there is padding, with an alpha of 0."""
    # OpenCV puts the origin at the first pixel's centre, and labels put it at the corner.
    shifted = np.array([[a, b, c + (a + b - 1) / 2] for a, b, c in matrix.tolist()])
    return cv2.warpAffine(image, shifted, size_xy, borderValue=(*PADDING, 0))


def scaled_and_padded(rgb: Pixels, scale: float) -> Pixels:
    """Pad below and to the right only, so that coordinates need no offset."""
    rgb = scaled(rgb, scale)
    height, width = rgb.shape[:2]
    return cv2.copyMakeBorder(
        rgb, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT, value=PADDING
    )
