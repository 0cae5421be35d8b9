"""Bringing an image to the size of a network's input."""

import cv2

from tea_perception.core.arrays import Pixels
from tea_perception.reading.warping import PADDING


def scaled(rgb: Pixels, scale: float) -> Pixels:
    height, width = (max(round(side * scale), 1) for side in rgb.shape[:2])
    # Above a half, interpolation skips no pixel, and is several times faster.
    method = cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR
    return cv2.resize(rgb, (width, height), interpolation=method)


def scaled_and_padded(rgb: Pixels, scale: float) -> Pixels:
    """Pad below and to the right only, so that coordinates need no offset."""
    rgb = scaled(rgb, scale)
    height, width = rgb.shape[:2]
    return cv2.copyMakeBorder(
        rgb, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT, value=PADDING
    )
