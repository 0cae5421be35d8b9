"""COCO JSON, with boxes and optional polygons and keypoints."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.frames.image_files import upright_size
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.text import check_stated_size, read_text, within_image
from tea_perception.labels.labelled import Label, LabelledImage

FILE_NAME = "annotations.json"


def find_files(folder: Path, images: Sequence[Path]) -> list[Path]:
    """Return the COCO files in a folder. A file named after an image is LabelMe's."""
    stems = {image.stem for image in images}
    others = (path for path in sorted(folder.glob("**/[!.]*.json")) if path.stem not in stems)
    return [path for path in others if '"annotations"' in read_text(path)]


def read_images(path: Path, candidates: Sequence[Path], named: Namer) -> list[LabelledImage]:
    """Read a file whose images lie beside it, or else are among the candidates."""
    by_name, place = defaultdict(list), ""
    for candidate in candidates:
        by_name[candidate.name].append(candidate)
    try:
        content = json.loads(read_text(path))
        names = {category["id"]: category["name"] for category in content["categories"]}
        files, sizes = {}, {}
        for image in content["images"]:
            key, place = image["id"], f", image {image['id']}"
            files[key] = _located(path, image["file_name"].replace("\\", "/"), by_name)
            sizes[key] = upright_size(files[key])
            check_stated_size(image.get("width", 0), image.get("height", 0), sizes[key])
        labels: dict[Any, list[Label]] = {key: [] for key in files}
        for number, annotation in enumerate(content["annotations"], 1):
            key, place = annotation["image_id"], f", annotation {number}"
            category = named(names[annotation["category_id"]])
            labels[key].append(_label(annotation, category, sizes[key]))
    except KeyError as error:
        raise InputError(f"{path}{place} is not complete COCO: it lacks {error}") from error
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}{place}: {error}") from error
    return [LabelledImage(file, tuple(labels[key])) for key, file in files.items()]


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


def _located(path: Path, name: str, by_name: dict[str, list[Path]]) -> Path:
    if (path.parent / name).is_file():
        return path.parent / name
    found = by_name[Path(name).name]
    if len(found) > 1:
        # instances_val.json describes images/val/, where train/ may repeat a name.
        found = [p for p in found if p.as_posix().endswith(name) and p.parent.name in path.stem]
    if len(found) != 1:
        raise ValueError(f"there is no single image named {name!r} in the data set")
    return found[0]


def _label(annotation: dict[str, Any], category: int, size_xy: tuple[int, int]) -> Label:
    x, y, width, height = map(float, annotation["bbox"])
    if min(width, height) < 0:
        raise ValueError("a box cannot have a negative size")
    outline = annotation.get("segmentation")
    parts = outline if isinstance(outline, list) else []
    keypoints = np.full((len(KEYPOINTS), 4), np.nan)
    if annotation.get("keypoints"):
        marked = np.reshape(annotation["keypoints"], (len(KEYPOINTS), 3))
        depths = np.array(annotation.get("keypoint_depths", [np.nan] * len(KEYPOINTS)), float)
        keypoints = np.column_stack([marked[:, :2], depths, marked[:, 2] == 2])
        keypoints[marked[:, 2] == 0] = np.nan
    return Label(
        category,
        within_image([x, y, x + width, y + height], size_xy).ravel(),
        tuple(within_image(part, size_xy) for part in parts if len(part) >= 6),
        keypoints,
        float(annotation.get("visible_share", 1.0)),
    )


def _annotation(label: Label) -> dict[str, Any]:
    x1, y1, x2, y2 = label.xyxy.round(2).tolist()
    keypoints = np.nan_to_num(label.keypoints).round(2)
    state = np.nan_to_num(label.keypoints[:, 3] + 1)
    return {
        "category_id": label.category + 1,
        "bbox": [x1, y1, x2 - x1, y2 - y1],
        "area": (x2 - x1) * (y2 - y1),
        "iscrowd": 0,
        "segmentation": [polygon.ravel().round(2).tolist() for polygon in label.polygons],
        "keypoints": np.column_stack([keypoints[:, :2], state]).ravel().tolist(),
        "keypoint_depths": keypoints[:, 2].tolist(),
        "visible_share": round(label.share, 3),
    }
