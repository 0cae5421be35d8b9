"""What the readers of label files share."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError

MAX_LABEL_BYTES = 256_000_000
"""LabelMe keeps the whole photograph in its file, and COCO a whole data set."""
MAX_LABELS_AN_IMAGE = 10_000
EDGE_SLACK = 0.1
"""Tools let a box run a little past the edge. Much further means that the units are wrong."""


def read_text(path: Path, max_bytes: int = MAX_LABEL_BYTES) -> str:
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes:,} bytes for a label file")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def within_image(points_xy: ArrayLike, size_xy: tuple[int, int]) -> Floats:
    """Return (N, 2) pixels, pulled in to the image's edge."""
    points = np.array(points_xy, float).reshape(-1, 2)
    if not len(points) or not np.all(np.abs(points / size_xy - 0.5) <= 0.5 + EDGE_SLACK):
        raise ValueError(f"a shape lies outside its {size_xy[0]}×{size_xy[1]} image")
    return points.clip(0, size_xy)


def check_stated_size(width: float, height: float, size_xy: tuple[int, int]) -> None:
    """Refuse labels that were drawn on a resized or turned copy. LabelImg may write a size of 0."""
    if width and height and (width, height) != size_xy:
        raise ValueError(
            f"it labels a {width:g}×{height:g} image, but the upright photograph is "
            f"{size_xy[0]}×{size_xy[1]}"
        )
