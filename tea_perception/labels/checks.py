"""Labels that no shoot could have."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tea_perception.core.arrays import Bools, Floats
from tea_perception.core.boxes import long_side
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.labels.labelled import Label

MAX_LABELS_AN_IMAGE = 10_000
LEAST_MARGIN_PX = 32
"""A point may lie one long side outside its box, or this far from a small one."""
_GAP_OF_BOXES, _GAP_OF_OUTLINES = 1, 3
"""In long sides of a shoot's largest part. A leaf in front can part an outline widely."""
_NAMES = {name.replace("_", ""): index for index, name in enumerate(KEYPOINTS)}


@lru_cache(maxsize=100)
def keypoint_named(name: str) -> int:
    """Return an index into `KEYPOINTS`. `Bud base` and `leaf1` will do."""
    if (index := _NAMES.get(re.sub(r"[\s_-]", "", name.lower()))) is None:
        raise ValueError(f"keypoint {name[:40]!r} is not one of {', '.join(KEYPOINTS)}")
    return index


def keypoints_named(names: Iterable[object]) -> list[int]:
    indices = [keypoint_named(str(name)) for name in names]
    if len(set(indices)) < len(indices):
        raise ValueError("two of its keypoints have the same name")
    return indices


def check_count(labels: int) -> None:
    if labels > MAX_LABELS_AN_IMAGE:
        raise ValueError(f"it is over the limit of {MAX_LABELS_AN_IMAGE:,} labels an image")


def far_outside(xyxy: Floats, points_xy: Floats) -> Bools:
    """Return which of (N, 2) points cannot be of the shoot in a box. NaN is not outside."""
    margin = max(*(xyxy[2:] - xyxy[:2]), LEAST_MARGIN_PX)
    return np.asarray(((points_xy < xyxy[:2] - margin) | (points_xy > xyxy[2:] + margin)).any(1))


def check_point(label: Label, index: int, *, placed: bool = True) -> None:
    """Refuse a label's point if its grade has no such node or, if `placed`, it is far away."""
    if index > label.category + 1:
        raise ValueError(
            f"a {GRADES[label.category]} has no {KEYPOINTS[index]}; delete the point, or change "
            "the grade"
        )
    if placed and far_outside(label.xyxy, label.keypoints[index, None, :2])[0]:
        x, y = label.keypoints[index, :2]
        raise ValueError(
            f"its {KEYPOINTS[index]} at ({x:.0f}, {y:.0f}) lies far outside its box, "
            f"{label.xyxy.round().astype(int).tolist()}"
        )


def with_points(
    label: Label, names: Sequence[int], rows: Floats, depths: Floats | None = None
) -> Label:
    """Add COCO's rows of x, y and state: 0 for unmarked, 1 for hidden and 2 for visible."""
    if not np.isfinite(rows).all():
        raise ValueError("its keypoints must be finite numbers")
    keypoints = label.keypoints.copy()
    label = replace(label, keypoints=keypoints)
    for row, (index, (x, y, state)) in enumerate(zip(names, rows.tolist(), strict=True)):
        if state > 0:
            keypoints[index] = x, y, np.nan if depths is None else depths[row], state == 2
            # A box holds only what shows, and a renderer, which alone gives depths, is exact.
            check_point(label, index, placed=state == 2 and depths is None)
    return label


def check_together(parts: Sequence[Label]) -> None:
    """Refuse parts that lie too far apart to be one object."""
    xyxy = np.array([part.xyxy for part in parts])
    outlined = all(part.polygons for part in parts)
    allowed = long_side(xyxy).max() * (_GAP_OF_OUTLINES if outlined else _GAP_OF_BOXES)
    for axis in 0, 1:
        starts, ends = xyxy[np.argsort(xyxy[:, axis])][:, [axis, axis + 2]].T
        if (gap := (starts[1:] - np.maximum.accumulate(ends)[:-1]).max(initial=0)) > allowed:
            raise ValueError(
                f"shapes with one group id are one object, but these lie {gap:.0f} px apart; "
                "give each its own group id"
            )
