"""Which pixels have the colour of a tea bush's leaves."""

import cv2
import numpy as np

from tea_perception.core.arrays import Bools, Pixels

_LEAST_HSV, _MOST_HSV = np.array([24, 30, 16]), np.array([104, 255, 255])
"""From yellow to the blue-green of a shaded leaf, in half degrees; neither grey nor black."""


def is_foliage(rgb: Pixels) -> Bools:
    """Return (H, W) for an (H, W, 3) image. Skin, metal, soil and most plastics are left out."""
    return np.asarray(cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), _LEAST_HSV, _MOST_HSV) > 0)
