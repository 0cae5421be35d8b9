"""Photographs of any size, whose shoots may be too small or too large for one search."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Pixels
from tea_perception.core.boxes import box_area, box_overlap, long_side
from tea_perception.detection.detector import Detector, once_each
from tea_perception.detection.shoots import Shoots
from tea_perception.detection.suppression import best_of_each

TILE_ABOVE_PX = 2048
TILE_PX = 1280
OVERLAP_PX = 400
"""A shoot up to this long lies whole in some tile. Longer ones are found in the whole image."""
MAX_READINGS = 400
"""Of a photograph or a tile. At the floor of `evaluate`, a bush gives over a thousand finds."""
_COARSE = 0.6
"""Each further search of the whole image is at this share of the last one's scale."""
_COARSE_SEARCHES = 3
_EDGE_PX = 12
_PART_SHARE = 0.85


def detect_photograph(detector: Detector, rgb: Pixels, threshold: float = 0.0) -> Shoots:
    """Return the shoots in an image, best first. Several searches have no one mask."""
    height, width = rgb.shape[:2]
    usual = detector.info.input_size / max(height, width)
    wholes = [detector(rgb, threshold, usual * _COARSE**n) for n in range(1 + _COARSE_SEARCHES)]
    parts = wholes
    if max(height, width) > TILE_ABOVE_PX:
        parts = [whole[long_side(whole.xyxy) > 0.8 * OVERLAP_PX] for whole in wholes]
        parts += _tiles(detector, rgb, threshold)
    shoots = Shoots.join(parts)
    source = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    kept = best_of_each(shoots.xyxy, shoots.score, 0.0)
    return once_each(shoots[kept[~_is_part(shoots.xyxy[kept], source[kept])]])


def _tiles(detector: Detector, rgb: Pixels, threshold: float) -> Iterator[Shoots]:
    height, width = rgb.shape[:2]
    for x, y in product(_starts(width), _starts(height)):
        tile = rgb[y : y + TILE_PX, x : x + TILE_PX]
        shoots = _shifted(detector(tile, threshold, detector.info.input_size / TILE_PX), x, y)
        window = np.array([x, y, x + tile.shape[1], y + tile.shape[0]])
        seams = window != (0, 0, width, height)
        yield shoots[~((np.abs(shoots.xyxy - window) < _EDGE_PX) & seams).any(1)]


def _starts(side_px: int) -> list[int]:
    room = max(side_px - TILE_PX, 0)
    count = int(np.ceil(room / (TILE_PX - OVERLAP_PX))) + 1
    return [2 * round(start / 2) for start in np.linspace(0, room, count)]


def _is_part(xyxy: Floats, source: Ints) -> Bools:
    """Of two boxes from different views, one within the other, the worse is the same shoot."""
    area = box_area(xyxy)
    smaller, larger = np.minimum.outer(area, area), np.maximum.outer(area, area)
    nested = (box_overlap(xyxy[:, None], xyxy) > _PART_SHARE * smaller) & (smaller > larger / 8)
    return np.tril(nested & (source[:, None] != source), -1).any(1)


def _shifted(shoots: Shoots, x: int, y: int) -> Shoots:
    points = shoots.keypoints
    if points is not None:
        points = replace(points, xy=points.xy + np.array([x, y]))
    return replace(shoots, xyxy=shoots.xyxy + np.array([x, y, x, y]), keypoints=points)
