"""Repairs to a data set's training labels, kept apart from the data."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.errors import InputError
from tea_perception.grades import grade_named
from tea_perception.training.labels import Label, LabelledImage


def apply_corrections(path: Path, images: list[LabelledImage]) -> list[LabelledImage]:
    """Apply a file of `{"images": {STEM: {"doubt": [I], "join": [[GRADE, I, J, ...]]}}}`.

    I and J count an image's labels from 0. A doubted label is neither shoot nor background.
    """
    try:
        repairs = json.loads(path.read_bytes())["images"]
        if missing := repairs.keys() - {image.path.stem for image in images}:
            raise ValueError(f"the training split has no image {min(missing)}")
        return [_repaired(image, repairs.get(image.path.stem, {})) for image in images]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} does not fit this data set: {error}") from error


def _repaired(image: LabelledImage, repairs: dict[str, Any]) -> LabelledImage:
    labels = dict(enumerate(image.labels))
    for index in repairs.get("doubt", []):
        labels[index] = replace(labels[index], share=0.0)
    for grade, *indices in repairs.get("join", []):
        parts = [labels.pop(index) for index in indices]
        boxes = np.array([part.xyxy for part in parts])
        labels[indices[0]] = Label(
            grade_named(grade),
            np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)]),
            tuple(polygon for part in parts for polygon in part.polygons),
        )
    return replace(image, labels=tuple(labels.values()))
