"""Labels that cover only some finds: what was not judged is neither shoot nor background."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats, length
from tea_perception.core.errors import InputError
from tea_perception.core.grades import KEYPOINTS, grade_named
from tea_perception.frames.image_files import images_in
from tea_perception.labels.data_sets import Unlabelled, read_split
from tea_perception.labels.label_files import VERDICTS
from tea_perception.labels.labelled import FalseFind, Label, LabelledImage, box_round
from tea_perception.labels.splits import in_split

SHOOT, DOUBTS, FALSE = "shoot", ("unsure", "misplaced"), ("leaf", "stalk", "other")
REST = {"verdict": "other"}
"""A verdict that has no place is on all the rest of its picture."""
_LEAST_WEIGHT = 0.02

Find = dict[str, Any]


def read_training_split(folder: Path) -> tuple[list[LabelledImage], list[Path]]:
    """Return the images with their ordinary labels, if any, and the files of verdicts on them."""
    files = _files_of(folder, "train")
    try:
        return read_split(folder, "train"), files
    except Unlabelled:
        if not files:
            raise
    return _named_in(files, folder, "train"), files


def read_judged(folder: Path, split: str) -> list[LabelledImage]:
    """Return the images of a split that have verdicts, with those alone."""
    files = _files_of(folder, split)
    images = _named_in(files, folder, split) if files else []
    for path in files:
        images = apply_verdicts(path, images)
    return images


def _files_of(folder: Path, split: str) -> list[Path]:
    everywhere = sorted(folder.glob(f"**/{VERDICTS}"))
    return in_split(everywhere, folder, split) if everywhere else []


def _named_in(files: list[Path], folder: Path, split: str) -> list[LabelledImage]:
    """An image without a sure verdict teaches nothing, and would only take up memory."""
    given = (pair for path in files for pair in _content(path).items())
    names = {name for name, finds in given if not _only_doubts(finds)}
    if not names:
        raise InputError(f"the {split} split of {folder} has no sure verdicts yet")
    paths = in_split(images_in(folder, recursive=True), folder, split)
    return [LabelledImage(path, (), complete=False) for path in paths if path.name in names]


def _only_doubts(finds: object) -> bool:
    listed = finds if isinstance(finds, list) else []
    return bool(listed) and all(isinstance(f, dict) and f.get("verdict") in DOUBTS for f in listed)


def _content(path: Path) -> dict[str, list[Find]]:
    try:
        return {**json.loads(path.read_bytes())}
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a file of verdicts: {error}") from error


def apply_verdicts(path: Path, images: list[LabelledImage]) -> list[LabelledImage]:
    """Apply a file in the format of docs/labels.md to the images in and under its folder."""
    name, verdicts = "", _content(path)
    try:
        rows = {i.path.name: n for n, i in enumerate(images) if path.parent in i.path.parents}
        images = list(images)
        for name, finds in verdicts.items():
            if name in rows:
                images[rows[name]] = _judged(images[rows[name]], finds)
            elif not _only_doubts(finds):
                raise ValueError("its split has no such image")
    except KeyError as error:
        raise InputError(f"{path}: a find of {name} lacks {error}") from error
    except (AttributeError, InputError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a file of verdicts: {name} {error}") from error
    return images


def _judged(image: LabelledImage, finds: list[Find]) -> LabelledImage:
    labels, false_finds = list(image.labels), list(image.false_finds)
    for find in (find for find in finds if find != REST):
        verdict, chance = find["verdict"], float(find.get("chance", 1))
        ends_xy = np.array([find["tip"], find["node"]], float).reshape(2, 2)
        points = np.append(ends_xy, np.array(find.get("nodes", []), float))
        if not (np.isfinite(points).all() and 0 <= chance <= 1):
            raise ValueError("has a point that is no number, or a chance outside 0 to 1")
        owner = _owner(ends_xy, image.labels)
        if verdict == SHOOT:
            label = _shoot(ends_xy, find, chance)
            if owner is None:
                labels.append(label)
            elif np.isnan(labels[owner].keypoints[0, 0]):
                labels[owner] = Label.joined(labels[owner].category, [labels[owner], label])
                labels[owner] = replace(labels[owner], xyxy=image.labels[owner].xyxy)
        elif verdict not in DOUBTS + FALSE:
            raise ValueError(f"has {verdict!r}, not one of {', '.join((SHOOT, *DOUBTS, *FALSE))}")
        elif owner is not None:
            continue
        elif verdict in DOUBTS:
            labels.append(replace(_shoot(ends_xy, {}, 1.0), share=0.0))
        else:
            false_finds.append(FalseFind(ends_xy, max(chance, _LEAST_WEIGHT)))
    complete = image.complete or REST in finds
    return LabelledImage(image.path, tuple(labels), tuple(false_finds), complete)


def _shoot(ends_xy: Floats, find: Find, chance: float) -> Label:
    grade = grade_named(find.get("grade", "1-1"))
    xy = np.full((len(KEYPOINTS), 2), np.nan)
    xy[[0, 2 if grade else 1]] = ends_xy
    nodes = np.array(find.get("nodes", []), float).reshape(-1, 2)[: grade + 1]
    xy[1 : len(nodes) + 1] = nodes
    keypoints = np.column_stack([xy, np.full(len(xy), np.nan), np.isfinite(xy[:, 0])])
    keypoints[np.isnan(xy[:, 0])] = np.nan
    xyxy = box_round(xy, float(length(ends_xy[0] - ends_xy[1])))
    return Label(grade, xyxy, (), keypoints, chance=chance, boxed=False, graded="grade" in find)


def _owner(ends_xy: Floats, labels: tuple[Label, ...]) -> int | None:
    """Return the smallest ordinary label whose box holds the middle and the node of a find."""
    xy, slack = np.array([ends_xy.mean(0), ends_xy[1]]), 0.15 * length(ends_xy[0] - ends_xy[1])
    holding = [
        (float(np.prod(label.xyxy[2:] - label.xyxy[:2])), row)
        for row, label in enumerate(labels)
        if label.boxed and label.share > 0
        if ((xy > label.xyxy[:2] - slack) & (xy < label.xyxy[2:] + slack)).all()
    ]
    return min(holding)[1] if holding else None
