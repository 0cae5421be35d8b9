"""COCO JSON, with boxes and optional polygons, masks and keypoints."""

import json
import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import needs_extra
from tea_perception.core.files import folded, replacing
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.frames.image_files import upright_size
from tea_perception.labels import checks
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.shapes import (
    box_corners,
    check_stated_size,
    outlines_of,
    within_image,
)
from tea_perception.labels.formats.text import faults_at, read_text
from tea_perception.labels.labelled import Label, LabelledImage

FILE_NAME = "annotations.json"
_FORM = "COCO"
_log = logging.getLogger(__name__)

Entry = dict[str, Any]


def find_files(folder: Path, images: Sequence[Path]) -> list[Path]:
    """Return the COCO files in a folder. A file named after an image is LabelMe's."""
    stems = {folded(name) for image in images for name in (image.stem, image.name)}
    files = sorted(folder.glob("**/[!.]*.[jJ][sS][oO][nN]"))
    return [p for p in files if folded(p.stem) not in stems and '"annotations"' in read_text(p)]


def read_images(path: Path, candidates: Sequence[Path], named: Namer) -> list[LabelledImage]:
    """Read a file whose images lie beside it, or else are among the candidates."""
    by_name, text = defaultdict(list), read_text(path)
    for candidate in candidates:
        by_name[folded(candidate.name)].append(candidate)
    # Some tools write numbers as strings, and not in every place.
    with faults_at(path, _FORM):
        content = json.loads(text)
        categories = {str(category["id"]): category for category in content["categories"]}
        images = {str(image["id"]): image for image in content["images"]}
        if len(images) < len(content["images"]):
            raise ValueError("two of its images have the same id")
        counts = Counter(str(annotation["image_id"]) for annotation in content["annotations"])
    files, sizes = {}, {}
    for key, image in images.items():
        with faults_at(f"{path}, image {key}", _FORM):
            checks.check_count(counts[key])
            files[key] = _located(path, image["file_name"].replace("\\", "/"), by_name)
            sizes[key] = upright_size(files[key])
            check_stated_size(image.get("width"), image.get("height"), sizes[key])
    labels: dict[str, list[Label]] = {key: [] for key in files}
    for number, annotation in enumerate(content["annotations"], 1):
        with faults_at(f"{path}, annotation {number}", _FORM):
            key, category = str(annotation["image_id"]), categories[str(annotation["category_id"])]
            label = _label(annotation, named(category["name"]), sizes[key])
            labels[key].append(_with_keypoints(label, annotation, category))
    if crowds := sum(label.crowd for own in labels.values() for label in own):
        _log.warning("%s: %d `iscrowd` regions are neither taught nor scored", path, crowds)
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
    found = by_name[folded(Path(name).name)]
    if len(found) > 1:
        # instances_val.json describes images/val/, where train/ may repeat a name.
        found = [p for p in found if p.as_posix().endswith(f"/{name.removeprefix('./')}")]
        found = found if len(found) == 1 else [p for p in found if p.parent.name in path.stem]
    if len(found) != 1:
        raise ValueError(f"there is no single image named {name!r} in the data set")
    return found[0]


def _label(annotation: Entry, category: int, size_xy: tuple[int, int]) -> Label:
    outline, attributes = annotation.get("segmentation"), annotation.get("attributes") or {}
    polygons = _polygons(outline, size_xy)
    if polygons and not annotation.get("bbox"):
        corners = np.concatenate(polygons)
    else:
        x, y, width, height = map(float, annotation["bbox"])
        if min(width, height) < 0:
            raise ValueError("a box cannot have a negative size")
        degrees = float(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0
        corners = box_corners([x, y, x + width, y + height], degrees, size_xy)
    # CVAT, which is told by its `occluded`, sets `iscrowd` on every mask, even of one object.
    one_mask = isinstance(outline, dict) and "occluded" in attributes
    crowd = bool(int(annotation.get("iscrowd") or 0)) and not one_mask
    share = 0.0 if crowd else float(annotation.get("visible_share", 1.0))
    return replace(
        Label.from_corners(category, corners), polygons=polygons, share=share, crowd=crowd
    )


def _polygons(outline: Any, size_xy: tuple[int, int]) -> tuple[Floats, ...]:
    if not outline:
        return ()
    if isinstance(outline, dict):
        return _outlines_of_runs(outline, size_xy)
    parts = outline if isinstance(outline[0], list) else [outline]
    return tuple(within_image(part, size_xy) for part in parts if len(part) >= 6)


def _outlines_of_runs(rle: Entry, size_xy: tuple[int, int]) -> tuple[Floats, ...]:
    with needs_extra("train", "a run-length mask"):
        from pycocotools import mask

    (width, height), runs = size_xy, rle["counts"]
    if [float(side) for side in rle["size"]] != [height, width]:
        raise ValueError(f"its mask has size {rle['size']}, but the image's is [{height}, {width}]")
    rle = {"size": [height, width], "counts": runs}
    if not isinstance(runs, str):
        if sum(runs) != width * height or min(runs) < 0:
            raise ValueError("the runs of its mask do not cover the image")
        rle = mask.frPyObjects(rle, height, width)
    with warnings.catch_warnings():
        # pycocotools hands NumPy 2 its arrays in NumPy 1's way.
        warnings.simplefilter("ignore", DeprecationWarning)
        return outlines_of(mask.decode(rle))


def _with_keypoints(label: Label, annotation: Entry, category: Entry) -> Label:
    """Keypoints come in the order of their category's names, or without names in ours."""
    rows = np.array(annotation.get("keypoints") or [], float)
    if not rows.any():
        return label
    names = category.get("keypoints") or KEYPOINTS
    if rows.size != 3 * len(names):
        raise ValueError(f"it has {rows.size} numbers for the keypoints {names}, which need 3 each")
    depths = (
        np.array(annotation["keypoint_depths"], float) if "keypoint_depths" in annotation else None
    )
    return checks.with_points(label, checks.keypoints_named(names), rows.reshape(-1, 3), depths)


def _annotation(label: Label) -> dict[str, Any]:
    x1, y1, x2, y2 = label.xyxy.round(2).tolist()
    keypoints = np.nan_to_num(label.keypoints).round(2)
    state = np.nan_to_num(label.keypoints[:, 3] + 1)
    return {
        "category_id": label.category + 1,
        "bbox": [x1, y1, x2 - x1, y2 - y1],
        "area": (x2 - x1) * (y2 - y1),
        "iscrowd": int(label.crowd),
        "segmentation": [polygon.ravel().round(2).tolist() for polygon in label.polygons],
        "keypoints": np.column_stack([keypoints[:, :2], state]).ravel().tolist(),
        "keypoint_depths": keypoints[:, 2].tolist(),
        "visible_share": round(label.share, 3),
    }
