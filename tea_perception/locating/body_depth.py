"""How far away each shoot is, from the depth of its own pixels."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot
from tea_perception.detection.shoots import Mask
from tea_perception.frames.frame import Frame

MIN_SUPPORT = 0.3
"""Share of a shoot's pixels that must have depth, and agree on it."""
MIN_SAMPLES = 5

_SIDE = (np.arange(10) + 0.5) / 10
_GRID = np.stack(np.meshgrid(_SIDE, _SIDE)).reshape(2, 1, -1)
_ALONG = np.linspace(0.1, 0.95, 12)


@dataclass(frozen=True)
class Bodies(Rows):
    found: Bools
    depth_m: Floats
    """The median over the shoot's visible surface."""
    scatter_m: Floats
    """Mean distance of that surface from the median."""
    support: Floats
    pixel_xy: Floats
    """A pixel of the shoot that has the median depth."""


def measure_bodies(
    frame: Frame, mask: Mask, xyxy: Floats, tip_xy: Floats, base_xy: Floats, min_depth_m: float
) -> Bodies:
    """Sample each box and its stem. All coordinates have their origin at the image's corner."""
    size = xyxy[:, 2:] - xyxy[:, :2]
    stem = base_xy - tip_xy
    in_box = xyxy.T[:2, :, None] + _GRID * size.T[..., None]
    on_stem = tip_xy.T[..., None] + _ALONG * stem.T[..., None]
    # With all x apart from all y in memory, NumPy's loops are long, and twice as fast.
    xy = np.ascontiguousarray(np.concatenate([in_box, on_stem], 2)).transpose(1, 2, 0)
    # The mask shows every shoot, so pixels far from this stem may be a neighbour's.
    long_px = size.max(1, keepdims=True)
    from_tip = xy - tip_xy[:, None]
    along = (dot(from_tip, stem[:, None]) / (dot(stem, stem)[:, None] + 1e-6)).clip(0, 1)
    off = from_tip - (along * stem.T[..., None]).transpose(1, 2, 0)
    own = mask.covers(xy) / (1 + dot(off, off) / (0.2 * long_px) ** 2)

    depth = frame.depth_at(xy - 0.5)
    known = depth >= min_depth_m
    order = np.argsort(np.where(known, depth, np.inf), 1)
    rows = np.arange(len(xy))[:, None]
    depth, weight = np.where(known, depth, 0)[rows, order], (own * known)[rows, order]

    # Thin parts take the depth of what is behind them, so the near surface is the shoot.
    near = depth[rows, _quantile_index(weight, 0.3)]
    thickness = 0.006 + 0.35 * long_px * near / frame.camera.fx
    weight = weight * (np.abs(depth - near) < thickness)
    middle = _quantile_index(weight, 0.5)
    median, total = depth[rows, middle], weight.sum(1) + 1e-9
    support = total / (own.sum(1) + 1e-9)
    return Bodies(
        found=(support >= MIN_SUPPORT) & (np.count_nonzero(weight, axis=1) >= MIN_SAMPLES),
        depth_m=median[:, 0].astype(float),
        scatter_m=dot(weight, np.abs(depth - median)) / total,
        support=support,
        pixel_xy=xy[rows, order[rows, middle]][:, 0],
    )


def _quantile_index(weight: Floats, share: float) -> Ints:
    """Return (N, 1): where each row's running sum passes a share of its total."""
    running = weight.cumsum(1)
    return (running > share * running[:, -1:]).argmax(1)[:, None]
