"""Average precision by pycocotools, and the threshold at which to run a model."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tea_perception.arrays import Floats
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.detection.tiles import detect_photograph
from tea_perception.errors import InputError
from tea_perception.frames.image_files import read_rgb
from tea_perception.grades import GRADES
from tea_perception.training.labels import LabelledImage
from tea_perception.training.mistakes import NAMES, Outcome, confusion, outcomes

FLOOR_THRESHOLD = 0.001
"""Average precision wants nearly every candidate."""
MAX_DETECTIONS = 100
"""COCO's own limit, for each image and class."""


@dataclass(frozen=True)
class Figures:
    """For one grade, or for all with grades ignored, at IoU 0.5."""

    labels: int
    ap: float
    precision: float
    recall: float
    curve: list[float]
    """Precision at recalls of 0, 0.01, ... 1."""


@dataclass(frozen=True)
class Evaluation:
    threshold: float
    """Where precision and recall were taken."""
    best_threshold: float
    """Where F1 with grades ignored is highest."""
    mean_ap: float
    grades: dict[str, Figures]
    ungraded: Figures
    confusion: list[list[int]]
    """Labels by detections, in the order of `mistakes.NAMES`."""

    def table(self) -> str:
        rows = [*self.grades.items(), ("ignored", self.ungraded)]
        return "\n".join(
            [
                f"{'grade':8}{'labels':>7}{'AP@0.5':>8}{'precision':>11}{'recall':>8}",
                *(
                    f"{n:8}{f.labels:7}{f.ap:8.3f}{f.precision:11.3f}{f.recall:8.3f}"
                    for n, f in rows
                ),
                f"mAP@0.5 {self.mean_ap:.3f}. Precision and recall are at threshold "
                f"{self.threshold:.2f}; F1 is best at {self.best_threshold:.2f}.",
                f"\n{'labelled':8}" + "".join(f"{'as ' + name:>11}" for name in NAMES),
                *(
                    f"{name:8}" + "".join(f"{count:11}" for count in counts)
                    for name, counts in zip(NAMES, self.confusion, strict=True)
                ),
            ]
        )


def evaluate_model(
    detector: Detector, images: Sequence[LabelledImage], threshold: float = 0.0
) -> tuple[Evaluation, list[Outcome]]:
    found = [detect_photograph(detector, read_rgb(image.path), FLOOR_THRESHOLD) for image in images]
    return evaluate(images, found, threshold or detector.info.threshold)


def evaluate(
    images: Sequence[LabelledImage], found: Sequence[Shoots], threshold: float
) -> tuple[Evaluation, list[Outcome]]:
    """Hold each image's detections against its labels."""
    truth = [
        _record(index, label.grade, label.xyxy)
        for index, image in enumerate(images)
        for label in image.labels
    ]
    if not truth:
        raise InputError("these images have no labelled shoots to evaluate against")
    detections = [
        _record(index, grade, xyxy) | {"score": score}
        for index, shoots in enumerate(found)
        for grade, xyxy, score in zip(shoots.grade, shoots.xyxy, shoots.score, strict=True)
    ]
    grades = {
        name: _Curve(truth, detections, len(images), [index]).figures(threshold)
        for index, name in enumerate(GRADES)
        if any(record["category_id"] == index for record in truth)
    }
    ungraded = _Curve(truth, detections, len(images), list(range(len(GRADES))))
    mean_ap = float(np.mean([figures.ap for figures in grades.values()]))
    pairs = zip(images, found, strict=True)
    each = [outcome for image, shoots in pairs for outcome in outcomes(image, shoots, threshold)]
    best, overall = ungraded.best_threshold(), ungraded.figures(threshold)
    return Evaluation(threshold, best, mean_ap, grades, overall, confusion(each)), each


class _Curve:
    """COCO's matching of some grades, taken as one class."""

    def __init__(
        self,
        truth: list[dict[str, Any]],
        detections: list[dict[str, Any]],
        images: int,
        grades: list[int],
    ) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            coco = COCOeval(_coco(truth, images), _coco(detections, images), "bbox")
            coco.params.catIds, coco.params.useCats = grades, 0
            coco.params.iouThrs, coco.params.maxDets = np.array([0.5]), [MAX_DETECTIONS]
            coco.params.areaRng, coco.params.areaRngLbl = [[0, 1e10]], ["all"]
            coco.evaluate()
            coco.accumulate()
        matches = [match for match in coco.evalImgs if match]
        self.curve = coco.eval["precision"].ravel()
        self.labels = sum(len(match["gtIds"]) for match in matches)
        self.score = np.concatenate([match["dtScores"] for match in matches])
        self.right = np.concatenate([match["dtMatches"][0] > 0 for match in matches])

    def figures(self, threshold: float) -> Figures:
        right = self.right[self.score >= threshold]
        hits = int(right.sum())
        ap, precision = float(self.curve.mean()), hits / max(len(right), 1)
        return Figures(self.labels, ap, precision, hits / self.labels, self.curve.round(4).tolist())

    def best_threshold(self) -> float:
        def f1(threshold: float) -> float:
            right = self.right[self.score >= threshold]
            return float(2 * right.sum() / (len(right) + self.labels))

        return max((step / 100 for step in range(5, 96)), key=f1)


def _record(image: int, grade: int, xyxy: Floats) -> dict[str, Any]:
    x1, y1, x2, y2 = xyxy.tolist()
    box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1), "iscrowd": 0}
    return {"image_id": image, "category_id": int(grade)} | box


def _coco(records: list[dict[str, Any]], images: int) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": index} for index in range(images)],
        "categories": [{"id": index} for index in range(len(GRADES))],
        "annotations": [record | {"id": number} for number, record in enumerate(records, 1)],
    }
    coco.createIndex()
    return coco
