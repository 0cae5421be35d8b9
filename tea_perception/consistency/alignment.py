"""Whether depth lies on the colour image: a leaf's edge is an edge in both."""

import cv2
import numpy as np

from tea_perception.consistency.glimpse import Glimpse
from tea_perception.core.arrays import Floats

_REACH_PX = 16
"""Of a glimpse: how far aside depth is looked for."""
_EDGE_STEP = 0.04
"""A change of depth, as a share of it, that is fully an edge."""
_MIN_EDGES = 0.02
_MIN_CORRELATION = 0.06
_MIN_GAIN = 1.5


def depth_offset_px(glimpse: Glimpse) -> float | None:
    """Return how far depth lies aside, in the frame's pixels, or None if the scene cannot tell."""
    if min(glimpse.grey.shape) < 4 * _REACH_PX:
        return None
    depth = glimpse.depth_m
    of_depth = np.minimum(_gradient(depth) / depth / _EDGE_STEP, 1)
    of_colour = np.sqrt(_gradient(glimpse.grey.astype(np.float32)))
    inner = (slice(_REACH_PX, -_REACH_PX),) * 2
    if np.mean(of_depth[inner] > 0.5) < _MIN_EDGES:
        return None
    match = cv2.matchTemplate(_detail(of_colour), _detail(of_depth)[inner], cv2.TM_CCORR_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(match)
    if best < _MIN_CORRELATION:
        return None
    if best < _MIN_GAIN * match[_REACH_PX, _REACH_PX]:
        return 0.0
    return float(np.hypot(x - _REACH_PX, y - _REACH_PX)) * glimpse.shrunk


def _gradient(image: Floats) -> Floats:
    across, down = (cv2.Sobel(image, -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    return np.abs(across) + np.abs(down)


def _detail(edges: Floats) -> Floats:
    """Leave out how busy each region is, which would match at any offset. Unknown becomes 0."""
    known = np.isfinite(edges)
    edges = np.where(known, edges, np.float32(0))
    total, count = (cv2.blur(each, (9, 9)) for each in (edges, known.astype(np.float32)))
    return known * (edges - total / (count + 1e-3))
