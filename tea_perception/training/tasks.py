"""How training differs from task to task. All that is not here is the same for every network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.grades import GRADES
from tea_perception.labels.labelled import LabelledImage
from tea_perception.models.catalogue import Task

Splits = Sequence[Sequence[LabelledImage]]
"""The images of each source. A stream has none, and its pictures have every kind of label."""


@dataclass(frozen=True)
class Teaching:
    heads: Callable[[Splits], set[str]] = lambda _: set()
    """Which of the network's optional heads the data has labels for."""
    unused: tuple[str, ...] = ()
    """Options of `train` that mean nothing to this task."""
    classes: tuple[str, ...] = ()
    """Where there are none, a new network takes those of its data."""
    least_classes: int = 1
    threshold: float = 0.3
    """A new model's."""


def _shoot_heads(splits: Splits) -> set[str]:
    labels = [label for split in splits for image in split for label in image.labels]
    taught = {
        "mask": any(label.polygons for label in labels),
        # Without a keypoint's depth, no cut can be placed.
        "keypoints": any(np.isfinite(label.keypoints[:, 2]).any() for label in labels),
    }
    return {head for head, has_labels in taught.items() if has_labels or not all(splits)}


_SHOOTS_ONLY = ("cbam", "pooling", "activation", "corrections", "windows", "reader", "stream")
TEACHINGS = {
    Task.GRADING: Teaching(_shoot_heads, classes=GRADES),
    Task.DETECTION: Teaching(unused=_SHOOTS_ONLY),
    Task.CLASSIFICATION: Teaching(
        unused=(
            *_SHOOTS_ONLY,
            *("background", "crop", "mosaic", "paste", "box_loss"),
        ),
        least_classes=2,
        threshold=0.0,
    ),
}
