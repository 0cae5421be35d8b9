"""How alike two pictures look."""

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, unit

_GRID = (16, 12)
_COLOUR_BINS = [6, 6, 6]


def layout_of(rgb: Pixels) -> Floats:
    """Return a unit vector of where it is light and dark. Dot products are correlations."""
    grey = cv2.resize(rgb, _GRID, interpolation=cv2.INTER_AREA).mean(2).ravel()
    return unit(grey - grey.mean())


def look_of(rgb: Pixels) -> Floats:
    """Return a vector of layout and colours, so that another bush and another light both count."""
    counts = cv2.calcHist([rgb], [0, 1, 2], None, _COLOUR_BINS, [0, 256] * 3).ravel()
    return np.concatenate([layout_of(rgb) / 2, unit(np.sqrt(counts))]).astype(np.float32)
