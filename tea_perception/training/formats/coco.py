"""COCO JSON, with boxes and optional polygons and keypoints."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.errors import InputError
from tea_perception.files import replacing
from tea_perception.grades import GRADES, KEYPOINTS, grade_named
from tea_perception.training.labels import Label, LabelledImage

FILE_NAME = "annotations.json"


def read_images(path: Path) -> list[LabelledImage]:
    """Read a file whose image names are relative to its folder."""
    try:
        content = json.loads(path.read_bytes())
        names = {category["id"]: category["name"] for category in content["categories"]}
        labels: dict[int, list[Label]] = {image["id"]: [] for image in content["images"]}
        for annotation in content["annotations"]:
            grade = grade_named(names[annotation["category_id"]])
            labels[annotation["image_id"]].append(_label(annotation, grade))
        return [
            LabelledImage(path.parent / image["file_name"], tuple(labels[image["id"]]))
            for image in content["images"]
        ]
    except KeyError as error:
        raise InputError(f"{path} is not complete COCO JSON: it lacks {error}") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def write_images(path: Path, images: Sequence[LabelledImage], size_xy: tuple[int, int]) -> None:
    """Write images of one size that lie beside `path`."""
    pairs = [(index, label) for index, image in enumerate(images) for label in image.labels]
    content = {
        "categories": [
            {"id": index + 1, "name": name, "keypoints": KEYPOINTS}
            for index, name in enumerate(GRADES)
        ],
        "images": [
            {"id": index, "file_name": image.path.name, "width": size_xy[0], "height": size_xy[1]}
            for index, image in enumerate(images)
        ],
        "annotations": [
            {"id": number, "image_id": index} | _annotation(label)
            for number, (index, label) in enumerate(pairs, 1)
        ],
    }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(content, separators=(",", ":")))


def _label(annotation: dict[str, Any], grade: int) -> Label:
    x, y, width, height = annotation["bbox"]
    outline = annotation.get("segmentation")
    parts = outline if isinstance(outline, list) else []
    keypoints = np.full((len(KEYPOINTS), 4), np.nan)
    if annotation.get("keypoints"):
        marked = np.reshape(annotation["keypoints"], (len(KEYPOINTS), 3))
        depths = np.array(annotation.get("keypoint_depths", [np.nan] * len(KEYPOINTS)), float)
        keypoints = np.column_stack([marked[:, :2], depths, marked[:, 2] == 2])
        keypoints[marked[:, 2] == 0] = np.nan
    return Label(
        grade,
        np.array([x, y, x + width, y + height], float),
        tuple(np.reshape(part, (-1, 2)).astype(float) for part in parts if len(part) >= 6),
        keypoints,
        float(annotation.get("visible_share", 1.0)),
    )


def _annotation(label: Label) -> dict[str, Any]:
    x1, y1, x2, y2 = label.xyxy.round(2).tolist()
    keypoints = np.nan_to_num(label.keypoints).round(2)
    state = np.nan_to_num(label.keypoints[:, 3] + 1)
    return {
        "category_id": label.grade + 1,
        "bbox": [x1, y1, x2 - x1, y2 - y1],
        "area": (x2 - x1) * (y2 - y1),
        "iscrowd": 0,
        "segmentation": [polygon.ravel().round(2).tolist() for polygon in label.polygons],
        "keypoints": np.column_stack([keypoints[:, :2], state]).ravel().tolist(),
        "keypoint_depths": keypoints[:, 2].tolist(),
        "visible_share": round(label.share, 3),
    }
