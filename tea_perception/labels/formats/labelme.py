"""LabelMe: a JSON file an image, with rectangles, polygons and points."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.detection.shoots import Shoots
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.text import check_stated_size, read_text, within_image
from tea_perception.labels.labelled import Label


def read_labels(path: Path, size_xy: tuple[int, int], named: Namer) -> list[Label]:
    """Shapes of one group are one shoot: its parts, and points named after `KEYPOINTS`."""
    text, place = read_text(path), ""
    shoots: dict[Any, Label] = {}
    try:
        content = json.loads(text)
        width, height = (float(content.get(key) or 0) for key in ("imageWidth", "imageHeight"))
        check_stated_size(width, height, size_xy)
        shapes = enumerate(content["shapes"], 1)
        for number, shape in sorted(shapes, key=lambda pair: pair[1].get("shape_type") == "point"):
            place = f", shape {number}"
            group = f"shape {number}" if shape.get("group_id") is None else shape["group_id"]
            shoots[group] = _added(shoots.get(group), shape, size_xy, named)
    except KeyError as error:
        raise InputError(f"{path}{place} is not complete LabelMe: it lacks {error}") from error
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}{place}: {error}") from error
    return list(shoots.values())


def write_labels(image: Path, size_xy: tuple[int, int], shoots: Shoots) -> None:
    """Write a model's boxes beside their image."""
    shapes = [
        {
            "label": GRADES[grade],
            "points": xyxy.round(1).reshape(2, 2).tolist(),
            "group_id": None,
            "description": f"model-labelled, score {score:.2f}",
            "shape_type": "rectangle",
            "flags": {},
        }
        for grade, xyxy, score in zip(shoots.grade, shoots.xyxy, shoots.score, strict=True)
    ]
    content: dict[str, object] = {
        "version": "5.0.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": image.name,
        "imageData": None,
        "imageWidth": size_xy[0],
        "imageHeight": size_xy[1],
    }
    with replacing(image.with_suffix(".json")) as scratch:
        scratch.write_text(json.dumps(content, indent=1))


def _added(
    shoot: Label | None, shape: dict[str, Any], size_xy: tuple[int, int], named: Namer
) -> Label:
    kind, points = shape.get("shape_type") or "polygon", within_image(shape["points"], size_xy)
    if kind == "point":
        if shoot is None or shape["label"] not in KEYPOINTS:
            raise ValueError(f"a point needs its shoot's group id, and a name from {KEYPOINTS}")
        keypoints = shoot.keypoints.copy()
        keypoints[KEYPOINTS.index(shape["label"])] = *points[0], np.nan, 1
        return replace(shoot, keypoints=keypoints)
    if kind not in ("rectangle", "polygon"):
        raise ValueError(f"draw rectangles or polygons, not a {kind}")
    make = Label.from_outline if kind == "polygon" else Label.from_corners
    part = make(named(shape["label"]), points)
    if shoot and shoot.category != part.category:
        raise ValueError("shapes with one group id are one object, and need one class")
    return Label.joined(part.category, [shoot, part]) if shoot else part
