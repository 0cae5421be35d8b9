"""The pictures that the page shows."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.reader_config import Window
from tea_perception.detection.scaling import scaled
from tea_perception.frames.image_files import read_rgb
from tea_perception.reading.window import WindowCodec
from tea_perception.review.finds import Find

CROP = Window((336, 448), (168.0, 208.0), 128.0)
_CODEC = WindowCodec(CROP)
_REACH = 1.6
"""In spans from the first node: how far the lowest one may lie."""
_LEAST_SPAN_PX = 16
_WHOLE_PX = 1920
_JPEG_QUALITY = 88
_decoded = lru_cache(maxsize=4)(read_rgb)


def crop_matrix(find: Find, side: int) -> Floats:
    """Return the (2, 3) similarity from the picture to the upright crop."""
    ends_xy, points_xy = find.ends_xy(side), find.sides[side].points_xy[: find.grade + 2]
    least_px = max(length(points_xy[1:] - ends_xy[1]).max() / _REACH, _LEAST_SPAN_PX)
    return _CODEC.place(ends_xy[None], np.array([least_px]))[0]


def crop_jpeg(path: Path, matrix: Floats) -> bytes:
    return _jpeg(_CODEC.cut(_decoded(path), matrix))


def whole_jpeg(path: Path) -> bytes:
    rgb = _decoded(path)
    return _jpeg(scaled(rgb, min(_WHOLE_PX / max(rgb.shape), 1)))


def _jpeg(rgb: Pixels) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
