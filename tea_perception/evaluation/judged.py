"""A shoot model against verdicts, which have points in place of boxes and cover only some finds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, length
from tea_perception.core.errors import InputError
from tea_perception.detection.shoots import bud_ends
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.frames.image_files import read_rgb
from tea_perception.labels.labelled import LabelledImage
from tea_perception.labels.marks import Marks

_TOLERANCE = np.array([0.5, 0.35])
"""Of a right detection's tip and first node, in the length between the shoot's own."""
_NEAR = 0.5
"""Between the middles of a detection and of the find whose verdict is on it, in that length."""
_THRESHOLDS = np.arange(5, 96) / 100
RIGHT, FALSE, UNJUDGED = range(3)


@dataclass(frozen=True)
class Figures:
    threshold: float
    best_threshold: float
    """Where F1 is highest."""
    shoots: int
    right: int
    false: int
    unjudged: int
    """Detections that no sure verdict is on. They count neither way."""
    graded: int
    right_grade: int
    """Of the right detections, how many shoots have a grade, and how many of those got it."""
    precision: float
    recall: float
    ap: float

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.right + self.false + self.shoots)

    def table(self) -> str:
        return (
            f"Against verdicts, at threshold {self.threshold:.2f}: {self.right} detections are "
            f"right, {self.false} false and {self.unjudged} not judged.\n"
            f"Precision {self.precision:.3f}; recall {self.recall:.3f} of {self.shoots} shoots; "
            f"AP {self.ap:.3f}. F1 is best at {self.best_threshold:.2f}.\n"
            f"Grades: {self.right_grade} right of {self.graded}."
        )


@dataclass(frozen=True)
class Detections(Rows):
    score: Floats
    kind: Ints
    grade_error: Floats
    """In leaves; NaN unless it is of a shoot that has a grade."""


class Judged:
    """A model's detections, each with what the verdicts make of it."""

    def __init__(self, model: AnyModel, images: Iterable[LabelledImage]) -> None:
        parts, self._shoots = [], 0
        for image in images:
            answer = model(read_rgb(image.path), _THRESHOLDS[0])
            if answer.keypoints_xy is None:
                raise InputError("verdicts are matched by their points, and this model gives none")
            found = answer.findings
            ends_xy = bud_ends(answer.keypoints_xy, found.category)
            parts.append(held_against(image, ends_xy, found.category, found.score))
            self._shoots += sum(label.share > 0 for label in image.labels)
        if not self._shoots:
            raise InputError("none of these verdicts is on a shoot, so there is nothing to find")
        self._found, self._threshold = Detections.join(parts), model.info.threshold

    @property
    def best_threshold(self) -> float:
        def f1(threshold: float) -> float:
            right, false, _ = self._counts(threshold)
            return 2 * right / (right + false + self._shoots)

        scores = np.array(list(map(f1, _THRESHOLDS)))
        best = _THRESHOLDS[scores == scores.max()]
        return float(best[len(best) // 2])

    def figures(self, threshold: float = 0.0) -> Figures:
        """By default at the model's own threshold."""
        threshold, found = threshold or self._threshold, self._found
        right, false, unjudged = self._counts(threshold)
        errors = found.grade_error[found.score >= threshold]
        kinds = found.kind[np.argsort(-found.score, kind="stable")]
        hits = kinds[kinds != UNJUDGED] == RIGHT
        precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
        return Figures(
            threshold=threshold,
            best_threshold=self.best_threshold,
            shoots=self._shoots,
            right=right,
            false=false,
            unjudged=unjudged,
            graded=int(np.isfinite(errors).sum()),
            right_grade=int((errors == 0).sum()),
            precision=right / max(right + false, 1),
            recall=right / self._shoots,
            ap=float(precisions[hits].sum() / self._shoots),
        )

    def _counts(self, threshold: float) -> list[int]:
        return np.bincount(self._found.kind[self._found.score >= threshold], minlength=3).tolist()


def held_against(image: LabelledImage, ends_xy: Floats, grade: Ints, score: Floats) -> Detections:
    """A shoot's best detection is right. A repeat of it is false, and so is one that is astray."""
    marks = Marks.of(image.labels)
    shoots, doubts = marks[marks.share > 0], marks[marks.share == 0]
    false_xy = np.reshape([find.ends_xy for find in image.false_finds], (-1, 2, 2))
    judged = _is_near(ends_xy, np.concatenate([false_xy, shoots.ends_xy])) | image.complete
    kind = np.where(judged & ~_is_near(ends_xy, doubts.ends_xy), FALSE, UNJUDGED)
    off_px = length(ends_xy[:, None] - shoots.ends_xy)
    same = (off_px < shoots.span_px[:, None] * _TOLERANCE).all(2)
    grade_error = np.full(len(score), np.nan)
    for row in np.argsort(-score, kind="stable"):
        for shoot in np.flatnonzero(same[row])[:1]:
            kind[row], same[:, shoot] = RIGHT, False
            if shoots.graded[shoot]:
                grade_error[row] = grade[row] - shoots.category[shoot]
    return Detections(score, kind, grade_error)


def _is_near(ends_xy: Floats, judged_xy: Floats) -> Bools:
    apart_px = length(ends_xy.mean(1)[:, None] - judged_xy.mean(1))
    return np.asarray((apart_px < _NEAR * length(judged_xy[:, 0] - judged_xy[:, 1])).any(1))
