"""What a model took for what, at its operating threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from tea_perception.core.arrays import Floats, Ints, length
from tea_perception.core.boxes import box_area, box_iou, box_overlap
from tea_perception.core.grades import KEYPOINTS
from tea_perception.health.findings import Findings
from tea_perception.labels.labelled import Label, LabelledImage

NOTHING = -1
"""In place of a class: no label, or no detection. It indexes the last of `names_with_nothing`."""
NEAR = 0.1
"""A point is right within this share of the long side of its label's box."""


def _no_points() -> Floats:
    return np.full((len(KEYPOINTS), 2), np.nan)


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
    labelled_xy: Floats = field(default_factory=_no_points)
    detected_xy: Floats = field(default_factory=_no_points)
    """Both are (5, 2) keypoints, with NaN for those that are not there."""
    size_px: float = 1.0
    """The long side of the label's box."""

    @property
    def errors_px(self) -> Floats:
        """(5,) from each detected point to the labelled one; NaN where either is not there."""
        return length(self.detected_xy - self.labelled_xy)

    @property
    def worst_error(self) -> float:
        """In long sides of the label's box."""
        return float(np.nan_to_num(self.errors_px).max() / self.size_px)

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


def outcomes(
    image: LabelledImage, candidates: Findings, threshold: float, keypoints_xy: Floats | None = None
) -> list[Outcome]:
    """`keypoints_xy` is (N, 5, 2) for the candidates, if they are shoots with nodes."""
    labels = [label for label in image.labels if not label.crowd]
    boxes = np.reshape([label.xyxy for label in labels], (-1, 4))
    crowds = np.reshape([label.xyxy for label in image.labels if label.crowd], (-1, 4))
    kept = np.flatnonzero(candidates.score >= threshold)
    rows, columns = pair_boxes(candidates.xyxy[kept], boxes)
    partners = dict(zip(kept[rows], columns, strict=True))

    each = []
    for row in kept:
        xyxy, category = candidates.xyxy[row], candidates.category[row]
        outcome = Outcome(image.path, xyxy, NOTHING, category, candidates.score[row])
        if keypoints_xy is not None:
            own = np.arange(len(KEYPOINTS))[:, None] <= category + 1
            outcome = replace(outcome, detected_xy=np.where(own, keypoints_xy[row], np.nan))
        if row in partners:
            each.append(_held_against(outcome, labels[partners[row]]))
        elif not (box_overlap(xyxy, crowds) >= 0.5 * box_area(xyxy)).any():
            each.append(outcome)
    for column in np.setdiff1d(np.arange(len(labels)), columns):
        best = candidates.score[box_iou(boxes[column], candidates.xyxy) >= 0.5].max(initial=0)
        missed = Outcome(image.path, boxes[column], NOTHING, NOTHING, best)
        each.append(_held_against(missed, labels[column]))
    return each


def _held_against(outcome: Outcome, label: Label) -> Outcome:
    size_px = max(*(label.xyxy[2:] - label.xyxy[:2]), 1.0)
    return replace(
        outcome, labelled=label.category, labelled_xy=label.keypoints[:, :2], size_px=size_px
    )


def confusion(everything: Sequence[Outcome], classes: int) -> list[list[int]]:
    """Rows are labels and columns are detections, each by class and then `NOTHING`."""
    counts = [[0] * (classes + 1) for _ in range(classes + 1)]
    for outcome in everything:
        counts[outcome.labelled][outcome.detected] += 1
    return counts


def worst(everything: Sequence[Outcome], count: int) -> list[list[Outcome]]:
    """Return the surest false detections, the surest wrong classes, the blindest misses, and
    the shoots of the right grade whose points are furthest off."""
    ranked = sorted(everything, key=lambda outcome: -outcome.badness)
    wrong = [o for o in ranked if o.labelled != o.detected]
    astray = [o for o in everything if o.labelled == o.detected and o.worst_error > NEAR]
    astray.sort(key=lambda outcome: -outcome.worst_error)
    return [
        [o for o in wrong if o.labelled == NOTHING][:count],
        [o for o in wrong if NOTHING not in (o.labelled, o.detected)][:count],
        [o for o in wrong if o.detected == NOTHING][:count],
        astray[:count],
    ]
