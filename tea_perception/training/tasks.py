"""How training differs from task to task. All that is not here is the same for every network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.grades import GRADES, grade_named
from tea_perception.labels.classes import Namer, among
from tea_perception.labels.data_sets import read_class_folders, read_split
from tea_perception.labels.labelled import LabelledImage
from tea_perception.models.catalogue import Task, architecture_of
from tea_perception.models.model_info import ModelInfo
from tea_perception.training.augment import Cropper, WholeViews
from tea_perception.training.marks import Marks
from tea_perception.training.photographs import Photograph
from tea_perception.training.recipe import Recipe

DataSets = Sequence[Sequence[Photograph]]


class Crops(Protocol):
    def crop(self, rng: np.random.Generator) -> tuple[Pixels, Floats, Marks]: ...


@dataclass(frozen=True)
class Teaching:
    read: Callable[[Path, str, Namer], list[LabelledImage]]
    crops: Callable[[DataSets, Sequence[float], Recipe], Crops]
    unused: tuple[str, ...] = ()
    """Options of `train` that mean nothing to this task."""
    classes: tuple[str, ...] = ()
    """Where there are none, a new network takes those of its data."""
    least_classes: int = 1
    threshold: float = 0.3
    """A new model's."""


TEACHINGS = {
    Task.GRADING: Teaching(
        read_split,
        lambda sets, shares, r: Cropper(sets, shares, r.crop, r.mosaic, r.paste, 2, screened=0.2),
        classes=GRADES,
    ),
    Task.DETECTION: Teaching(
        read_split,
        lambda sets, shares, r: Cropper(sets, shares, r.crop, r.mosaic, r.paste),
        unused=("cbam", "pooling", "corrections"),
    ),
    Task.CLASSIFICATION: Teaching(
        read_class_folders,
        lambda sets, shares, r: WholeViews(sets, shares, r.crop),
        unused=(
            *("cbam", "pooling", "corrections", "background"),
            *("crop", "mosaic", "paste", "box_loss"),
        ),
        least_classes=2,
        threshold=0.0,
    ),
}


def teaching_of(info: ModelInfo) -> Teaching:
    return TEACHINGS[architecture_of(info).task]


def read_for(info: ModelInfo, folder: Path, split: str) -> list[LabelledImage]:
    """Read a split in the layout of a model's task, with that model's classes."""
    named = grade_named if info.grades_shoots else among(info.classes)
    return teaching_of(info).read(folder, split, named)
