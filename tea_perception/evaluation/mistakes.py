"""What a model took for what, at its operating threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from tea_perception.core.arrays import Floats, Ints
from tea_perception.core.boxes import box_iou
from tea_perception.health.findings import Findings
from tea_perception.labels.labelled import LabelledImage

NOTHING = -1
"""In place of a class: no label, or no detection. It indexes the last of `names_with_nothing`."""


@dataclass(frozen=True)
class Outcome:
    """A label, a detection, or a pair of them."""

    image: Path
    xyxy: Floats
    labelled: int
    detected: int
    """Both are a class, or `NOTHING`."""
    score: float
    """For a missed label, that of the best candidate on it."""

    @property
    def badness(self) -> float:
        return 1 - self.score if self.detected == NOTHING else self.score


def names_with_nothing(classes: Sequence[str]) -> list[str]:
    return [*classes, "nothing"]


def pair_boxes(a: Floats, b: Floats, min_iou: float = 0.5) -> tuple[Ints, Ints]:
    """Return the rows of `a` and `b` that match one to one."""
    iou = box_iou(a[:, None], b)
    rows, columns = linear_sum_assignment((iou >= min_iou) * (1 + iou), maximize=True)
    matched = iou[rows, columns] >= min_iou
    return rows[matched], columns[matched]


def outcomes(image: LabelledImage, candidates: Findings, threshold: float) -> list[Outcome]:
    kept = candidates[candidates.score >= threshold]
    boxes = np.reshape([label.xyxy for label in image.labels], (-1, 4))
    rows, columns = pair_boxes(kept.xyxy, boxes)
    labelled = np.full(len(kept), NOTHING)
    labelled[rows] = [image.labels[column].category for column in columns]
    found = zip(kept.xyxy, labelled, kept.category, kept.score, strict=True)
    best = ((box_iou(boxes[:, None], candidates.xyxy) >= 0.5) * candidates.score).max(1, initial=0)
    return [Outcome(image.path, *row) for row in found] + [
        Outcome(image.path, label.xyxy, label.category, NOTHING, best[index])
        for index, label in enumerate(image.labels)
        if index not in columns
    ]


def confusion(everything: Sequence[Outcome], classes: int) -> list[list[int]]:
    """Rows are labels and columns are detections, each by class and then `NOTHING`."""
    counts = [[0] * (classes + 1) for _ in range(classes + 1)]
    for outcome in everything:
        counts[outcome.labelled][outcome.detected] += 1
    return counts


def worst(everything: Sequence[Outcome], count: int) -> list[list[Outcome]]:
    """Return the surest false detections, the surest wrong classes and the blindest misses."""
    ranked = sorted(everything, key=lambda outcome: -outcome.badness)
    wrong = [o for o in ranked if o.labelled != o.detected]
    return [
        [o for o in wrong if o.labelled == NOTHING][:count],
        [o for o in wrong if NOTHING not in (o.labelled, o.detected)][:count],
        [o for o in wrong if o.detected == NOTHING][:count],
    ]
