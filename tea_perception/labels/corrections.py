"""Repairs to a data set's training labels, kept apart from the data."""

import json
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.grades import grade_named
from tea_perception.labels.labelled import Label, LabelledImage


def apply_corrections(path: Path, images: list[LabelledImage]) -> list[LabelledImage]:
    """Apply a file in the format of docs/labels.md."""
    try:
        content = json.loads(path.read_bytes())
        repairs, unwanted = content["images"], content.get("leave_out", [])
        images = [i for i in images if not any(fnmatchcase(i.path.stem, p) for p in unwanted)]
        if missing := repairs.keys() - {image.path.stem for image in images}:
            raise ValueError(f"the training split has no image {min(missing)}")
        return [_repaired(image, repairs.get(image.path.stem, {})) for image in images]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} does not fit this data set: {error}") from error


def _repaired(image: LabelledImage, repairs: dict[str, Any]) -> LabelledImage:
    labels = dict(enumerate(image.labels))
    # A part's number stands for the whole that it is joined into.
    now = dict(enumerate(image.file_rows or labels))
    for grade, *indices in repairs.get("join", []):
        rows = list(dict.fromkeys(now[index] for index in indices))
        labels[rows[0]] = Label.joined(grade_named(grade), [labels.pop(row) for row in rows])
        now |= {index: rows[0] for index, row in now.items() if row in rows}
    for index, x, y, *tip in repairs.get("nodes", []):
        label = labels[now[index]]
        keypoints = label.keypoints.copy()
        keypoints[label.category + 1] = x, y, np.nan, 1
        if tip:
            keypoints[0] = *tip, np.nan, 1
        labels[now[index]] = replace(label, keypoints=keypoints)
    for index in repairs.get("doubt", []):
        labels[now[index]] = replace(labels[now[index]], share=0.0)
    return replace(image, labels=tuple(labels.values()))
