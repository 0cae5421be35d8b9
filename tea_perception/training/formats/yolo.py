"""YOLO text labels: a line a shoot, with a box or a polygon in shares of the image's size."""

from pathlib import Path

import numpy as np

from tea_perception.errors import InputError
from tea_perception.training.labels import Label

EDGE_SLACK = 0.1
"""Tools let a box run a little past the edge. Much further means that the units are wrong."""


def read_labels(path: Path, size_xy: tuple[int, int], grades: dict[int, int]) -> list[Label]:
    """Read one image's file. `grades` maps its class numbers to ours."""
    labels = []
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                labels.append(_parse(line, size_xy, grades))
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    return labels


def _parse(line: str, size_xy: tuple[int, int], grades: dict[int, int]) -> Label:
    index, *numbers = (float(word) for word in line.split())
    if index not in grades:
        raise ValueError(f"class {index:g} is not one of {sorted(grades)}")
    if len(numbers) < 4 or len(numbers) % 2:
        raise ValueError(
            f"found {len(numbers)} numbers after the class; a box has 4 and a polygon 6, 8, ..."
        )
    points = np.reshape(numbers, (-1, 2))
    is_box = len(points) == 2
    if is_box:
        points = np.stack([points[0] - points[1] / 2, points[0] + points[1] / 2])
    if not np.all(np.abs(points - 0.5) <= 0.5 + EDGE_SLACK):
        raise ValueError("coordinates must be shares of the image's size, from 0 to 1")
    points = points.clip(0, 1) * size_xy
    if is_box:
        if np.any(points[1] < points[0]):
            raise ValueError("a box cannot have a negative size")
        return Label(grades[int(index)], points.ravel())
    return Label.from_outline(grades[int(index)], points)
