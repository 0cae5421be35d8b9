"""How training differs from task to task. All that is not here is the same for every network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.grades import GRADES
from tea_perception.labels.labelled import LabelledImage
from tea_perception.models.catalogue import Task
from tea_perception.training.augment import Cropper, WholeViews
from tea_perception.training.lessons import CropLesson, Lesson
from tea_perception.training.photographs import Photograph
from tea_perception.training.recipe import Recipe

Splits = Sequence[Sequence[LabelledImage]]
DataSets = Sequence[Sequence[Photograph]]


@dataclass(frozen=True)
class Teaching:
    lesson: Callable[[DataSets, Sequence[float], Recipe], Lesson]
    """From the data sets and each one's share of the draws."""
    heads: Callable[[Splits], set[str]] = lambda _: set()
    """Which of the network's optional heads the data has labels for."""
    unused: tuple[str, ...] = ()
    """Options of `train` that mean nothing to this task."""
    classes: tuple[str, ...] = ()
    """Where there are none, a new network takes those of its data."""
    tiled: bool = False
    """Whether `detect` cuts a large photograph into tiles."""
    least_classes: int = 1
    threshold: float = 0.3
    """A new model's."""


def _shoot_lesson(sets: DataSets, shares: Sequence[float], recipe: Recipe) -> Lesson:
    crops = Cropper(
        sets,
        shares,
        recipe.crop,
        recipe.mosaic,
        recipe.paste,
        2,
        screened=0.2,
        aimed=0.85,
        least_relight=0.2,
        purple=True,
    )
    return CropLesson(crops, recipe)


def _lesion_lesson(sets: DataSets, shares: Sequence[float], recipe: Recipe) -> Lesson:
    return CropLesson(Cropper(sets, shares, recipe.crop, recipe.mosaic, recipe.paste), recipe)


def _leaf_lesson(sets: DataSets, shares: Sequence[float], recipe: Recipe) -> Lesson:
    return CropLesson(WholeViews(sets, shares, recipe.crop), recipe)


def _shoot_heads(splits: Splits) -> set[str]:
    labels = [label for split in splits for image in split for label in image.labels]
    taught = {
        "mask": any(label.polygons for label in labels),
        # Without a keypoint's depth, no cut can be placed.
        "keypoints": any(np.isfinite(label.keypoints[:, 2]).any() for label in labels),
    }
    return {head for head, has_labels in taught.items() if has_labels}


_SHOOTS_ONLY = ("cbam", "pooling", "activation", "corrections", "windows", "reader")
TEACHINGS = {
    Task.GRADING: Teaching(_shoot_lesson, _shoot_heads, classes=GRADES, tiled=True),
    Task.DETECTION: Teaching(_lesion_lesson, unused=_SHOOTS_ONLY),
    Task.CLASSIFICATION: Teaching(
        _leaf_lesson,
        unused=(
            *_SHOOTS_ONLY,
            *("background", "crop", "mosaic", "paste", "box_loss"),
        ),
        least_classes=2,
        threshold=0.0,
    ),
}
