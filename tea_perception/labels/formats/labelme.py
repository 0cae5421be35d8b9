"""LabelMe: a JSON file an image, with rectangles, polygons, masks and points."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError, some_of
from tea_perception.core.files import replacing
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.labels import checks
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.shapes import check_stated_size, outlines_of, within_image
from tea_perception.labels.formats.text import faults_at, read_text
from tea_perception.labels.labelled import Label

HIDDEN = "hidden"
"""The flag of a point that something covers."""
MODEL_LABELLED = "model-labelled"
"""Starts the description of each shape that a model made."""
_VERSION = "5.0.0"
_FORM = "LabelMe"
_BOXES = ("rectangle", "oriented_rectangle", "rotation")

Shape = dict[str, Any]


def read_labels(path: Path, size_xy: tuple[int, int], named: Namer) -> list[Label]:
    """Shapes of one group are one shoot: its parts, and points named after `KEYPOINTS`."""
    text = read_text(path)
    with faults_at(path, _FORM):
        content = json.loads(text)
        check_stated_size(content.get("imageWidth"), content.get("imageHeight"), size_xy)
        shapes = dict(enumerate(content["shapes"], 1))
        points = {n: shape for n, shape in shapes.items() if shape.get("shape_type") == "point"}
        groups = defaultdict(list)
        for number, shape in shapes.items():
            if number not in points:
                groups[_group_of(shape) or f"shape {number}"].append(number)
        checks.check_count(max(len(groups), len(points) // len(KEYPOINTS)))

    shoots = {}
    for group, numbers in groups.items():
        parts = []
        for number in numbers:
            with faults_at(f"{path}, shape {number}", _FORM):
                parts.append(_part(shapes[number], size_xy, named))
        with faults_at(f"{path}, shapes {some_of(numbers)} ({group})", _FORM):
            shoots[group] = _whole(parts)
    _add_points(path, shoots, points, size_xy)
    return list(shoots.values())


def write_labels(
    image: Path, size_xy: tuple[int, int], labels: Sequence[Label], descriptions: Sequence[str]
) -> None:
    """Write each shoot's box and points as one group, beside their image."""
    numbered = enumerate(zip(labels, descriptions, strict=True), 1)
    content: dict[str, object] = {
        "version": _VERSION,
        "flags": {},
        "shapes": [
            shape | {"group_id": group, "description": description}
            for group, (label, description) in numbered
            for shape in _shapes(label, size_xy)
        ],
        "imagePath": image.name,
        "imageData": None,
        "imageWidth": size_xy[0],
        "imageHeight": size_xy[1],
    }
    with replacing(image.with_suffix(".json")) as scratch:
        scratch.write_text(_as_written(content))


def is_untouched(path: Path) -> bool:
    """Whether a model's labels are as they were written. LabelMe saves them in another layout."""
    text = read_text(path)
    if not text.startswith(_as_written({"version": _VERSION}).removesuffix("\n}")):
        return False
    content = json.loads(text)
    notes = (str(shape.get("description")) for shape in content["shapes"])
    return text == _as_written(content) and all(n.startswith(MODEL_LABELLED) for n in notes)


def _as_written(content: object) -> str:
    return json.dumps(content, indent=1)


def _shapes(label: Label, size_xy: tuple[int, int]) -> Iterator[Shape]:
    xyxy, xy = label.xyxy.astype(float).round(2), label.keypoints[:, :2].round(2)
    corners = xyxy.reshape(2, 2).tolist()
    yield {
        "label": GRADES[label.category],
        "points": corners,
        "shape_type": "rectangle",
        "flags": {},
    }
    # A point off the picture could not be dragged, and one far from its box not read again.
    usable = ((xy >= 0) & (xy <= size_xy)).all(1) & ~checks.far_outside(xyxy, xy)
    for index in np.flatnonzero(usable):
        yield {
            "label": KEYPOINTS[index],
            "points": [xy[index].tolist()],
            "shape_type": "point",
            "flags": {HIDDEN: not label.keypoints[index, 3]},
        }


def _group_of(shape: Shape) -> str:
    return "" if shape.get("group_id") in (None, "") else f"group {shape['group_id']}"


def _part(shape: Shape, size_xy: tuple[int, int], named: Namer) -> Label:
    kind, points = shape.get("shape_type") or "polygon", within_image(shape["points"], size_xy)
    if kind not in (*_BOXES, "polygon", "mask"):
        raise ValueError(f"draw rectangles, polygons or masks, not a {kind}")
    category = named(shape["label"])
    if kind == "mask":
        return _masked(category, np.min(shape["points"], 0), shape["mask"], size_xy)
    return (Label.from_outline if kind == "polygon" else Label.from_corners)(category, points)


def _masked(category: int, corner_xy: Floats, encoded: str, size_xy: tuple[int, int]) -> Label:
    """A mask is a PNG of its own box, whose first pixel is the image's at `corner_xy`."""
    try:
        image = Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"])
        corner_xy = np.trunc(corner_xy)
        within_image(corner_xy + image.size, size_xy)
        mask = np.asarray(image.convert("L"))
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError("its mask is no readable PNG") from error
    if not mask.any():
        raise ValueError("its mask is empty")
    filled_xy = np.argwhere(mask)[:, ::-1] + corner_xy
    box = Label.from_corners(
        category, within_image([filled_xy.min(0), filled_xy.max(0) + 1], size_xy)
    )
    return replace(
        box, polygons=tuple(within_image(o + corner_xy, size_xy) for o in outlines_of(mask))
    )


def _whole(parts: list[Label]) -> Label:
    if len({part.category for part in parts}) > 1:
        raise ValueError("shapes with one group id are one object, and need one class")
    checks.check_together(parts)
    return Label.joined(parts[0].category, parts)


def _add_points(
    path: Path, shoots: dict[str, Label], points: dict[int, Shape], size_xy: tuple[int, int]
) -> None:
    """Name every point that is wrong, since a person has to go back to each."""
    groups, problems = list(shoots), []
    boxes = np.reshape([shoot.xyxy for shoot in shoots.values()], (-1, 4))
    for number, shape in points.items():
        group = _group_of(shape)
        try:
            with faults_at(f"{path}, shape {number}{f' ({group})' if group else ''}", _FORM):
                xy = within_image(shape["points"], size_xy)[0]
                group = group or groups[_only_box_round(xy, boxes)]
                if group not in shoots:
                    raise ValueError("this point's group has no box; delete it, or draw the box")
                shoots[group] = _marked(shoots[group], shape, xy)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))


def _only_box_round(xy: Floats, boxes: Floats) -> int:
    around = np.flatnonzero(((xy >= boxes[:, :2]) & (xy <= boxes[:, 2:])).all(1))
    if len(around) != 1:
        raise ValueError(f"this point lies in {len(around)} boxes; give it its shoot's group id")
    return int(around[0])


def _marked(shoot: Label, shape: Shape, xy: Floats) -> Label:
    index, keypoints = checks.keypoint_named(str(shape["label"])), shoot.keypoints.copy()
    if np.isfinite(keypoints[index, 0]):
        raise ValueError(
            f"its shoot has a {KEYPOINTS[index]} already; give each shoot its own group id"
        )
    keypoints[index] = *xy, np.nan, not (shape.get("flags") or {}).get(HIDDEN)
    shoot = replace(shoot, keypoints=keypoints)
    checks.check_point(shoot, index)
    return shoot
