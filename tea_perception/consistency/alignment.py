"""Whether depth lies on the colour image: a leaf's edge is an edge in both."""

import cv2
import numpy as np

from tea_perception.consistency.glimpse import Glimpse
from tea_perception.core.arrays import Floats, length, unit

_REACH_PX = 16
"""Of a glimpse: how far aside depth is looked for."""
_EDGE_STEP = 0.04
"""A change of depth, as a share of it, that is fully an edge."""
_MIN_EDGES = 0.02
_MIN_CORRELATION = 0.06
_MIN_GAIN = 1.5
_LAGS_S = np.linspace(-0.2, 0.2, 25)
"""In steps of half a frame at 30 Hz."""
_MIN_SPEED, _MOST_EDGES, _MIN_LAG_SCORE = 0.03, 600, 0.2


def depth_offset_px(glimpse: Glimpse, velocity: Floats) -> float | None:
    """Return how far depth lies aside, in the frame's pixels, or None if the scene cannot tell.

    `velocity` is the camera's, in its own axes.
    """
    if min(glimpse.grey.shape) < 4 * _REACH_PX:
        return None
    depth = glimpse.depth_m
    of_depth = np.minimum(_gradient(depth) / depth / _EDGE_STEP, 1)
    of_colour = np.sqrt(_gradient(glimpse.grey.astype(np.float32)))
    inner = (slice(_REACH_PX, -_REACH_PX),) * 2
    if np.mean(of_depth[inner] > 0.5) < _MIN_EDGES:
        return None
    of_colour, of_depth = _detail(of_colour), _detail(of_depth)
    match = cv2.matchTemplate(of_colour, of_depth[inner], cv2.TM_CCORR_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(match)
    if best < _MIN_CORRELATION:
        return _lag_px(glimpse, of_depth, of_colour, velocity) * glimpse.shrunk or None
    if best < _MIN_GAIN * match[_REACH_PX, _REACH_PX]:
        # Far ground hardly moves, so a weak match in place does not rule out a lag.
        is_weak = best < _MIN_LAG_SCORE
        return _lag_px(glimpse, of_depth, of_colour, velocity) * glimpse.shrunk if is_weak else 0.0
    return float(np.hypot(x - _REACH_PX, y - _REACH_PX)) * glimpse.shrunk


def _lag_px(glimpse: Glimpse, of_depth: Floats, of_colour: Floats, velocity: Floats) -> float:
    """Colour of another moment is not just shifted: near leaves move further than far ones."""
    if length(velocity) < _MIN_SPEED:
        return 0.0
    y, x = (each[:: 1 + len(each) // _MOST_EDGES] for each in np.nonzero(abs(of_depth) > 0.3))
    # An edge belongs to the nearer of its two sides.
    near_m = cv2.erode(np.fmin(glimpse.depth_m, np.float32(1e3)), np.ones((3, 3)))[y, x]
    pixels = np.column_stack([x, y]).astype(float)
    moved = (
        glimpse.camera.deproject(pixels, near_m.astype(float)) + _LAGS_S[:, None, None] * velocity
    )
    moved_xy = glimpse.camera.project(moved).astype(np.float32)
    found = cv2.remap(of_colour, moved_xy[..., 0].copy(), moved_xy[..., 1].copy(), cv2.INTER_LINEAR)
    score = unit(found.astype(float)) @ unit(of_depth[y, x])
    if score[best := score.argmax()] < max(_MIN_LAG_SCORE, _MIN_GAIN * score[len(score) // 2]):
        return 0.0
    return float(np.median(length(moved_xy[best] - pixels)))


def _gradient(image: Floats) -> Floats:
    across, down = (cv2.Sobel(image, -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    return np.abs(across) + np.abs(down)


def _detail(edges: Floats) -> Floats:
    """Leave out how busy each region is, which would match at any offset. Unknown becomes 0."""
    known = np.isfinite(edges)
    edges = np.where(known, edges, np.float32(0))
    total, count = (cv2.blur(each, (9, 9)) for each in (edges, known.astype(np.float32)))
    return known * (edges - total / (count + 1e-3))
