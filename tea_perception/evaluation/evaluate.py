"""Average precision by pycocotools, and the threshold at which to run a model."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.boxes import box_iou
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.detection.suppression import SAME_SHOOT_IOU
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.evaluation.mistakes import Outcome, confusion, names_with_nothing, outcomes
from tea_perception.evaluation.nodes import (
    LeafCounts,
    PointFigures,
    leaf_counts,
    point_figures,
    points_table,
)
from tea_perception.frames.image_files import read_rgb
from tea_perception.health.findings import Findings
from tea_perception.labels.labelled import LabelledImage

FLOOR_THRESHOLD = 0.001
"""Average precision wants nearly every candidate."""


@dataclass(frozen=True)
class Figures:
    """For one class, or for all with classes ignored, at IoU 0.5."""

    labels: int
    ap: float
    precision: float
    recall: float
    curve: list[float]
    """Precision at recalls of 0, 0.01, ... 1."""


@dataclass(frozen=True)
class Evaluation:
    """A classification counts as a box that covers its image, so one measure serves every task."""

    threshold: float
    """Where precision, recall and accuracy were taken."""
    best_threshold: float
    """Where F1 with classes ignored is highest."""
    mean_ap: float
    accuracy: float
    """The share of the labels that are found, with their own class."""
    classes: tuple[str, ...]
    grades: dict[str, Figures]
    """By class, for those that have labels."""
    ungraded: Figures
    confusion: list[list[int]]
    """Labels by detections, each in the order of `classes` and then nothing."""
    leaves: LeafCounts | None
    """None unless the classes are grades."""
    points: dict[str, PointFigures]
    """For each keypoint that is labelled, and for `cut`."""

    def table(self) -> str:
        rows = [*self.grades.items(), ("ignored", self.ungraded)]
        names = names_with_nothing(self.classes)
        first = max(8, *(len(name) + 1 for name in names))
        columns = [max(len(name) + 5, 11) for name in names]

        def line(head: str, cells: Sequence[object]) -> str:
            return f"{head:{first}}" + "".join(
                f"{c:>{w}}" for c, w in zip(cells, columns, strict=True)
            )

        return "\n".join(
            [
                f"{'class':{first}}{'labels':>7}{'AP@0.5':>8}{'precision':>11}{'recall':>8}",
                *(
                    f"{n:{first}}{f.labels:7}{f.ap:8.3f}{f.precision:11.3f}{f.recall:8.3f}"
                    for n, f in rows
                ),
                f"mAP@0.5 {self.mean_ap:.3f}. Precision and recall are at threshold "
                f"{self.threshold:.2f}; F1 is best at {self.best_threshold:.2f}.",
                f"Accuracy {self.accuracy:.3f}: the share of labels found with their own class.\n",
                line("labelled", [f"as {name}" for name in names]),
                *(line(name, counts) for name, counts in zip(names, self.confusion, strict=True)),
                *([f"\n{self.leaves}", points_table(self.points)] if self.leaves else []),
            ]
        )


def evaluate_model(
    model: AnyModel, images: Sequence[LabelledImage], threshold: float = 0.0
) -> tuple[Evaluation, list[Outcome]]:
    threshold, found, keypoints_xy = threshold or model.info.threshold, [], []
    for image in images:
        findings, xy = _with_weak_ones(model, read_rgb(image.path), threshold)
        found.append(findings)
        keypoints_xy.append(xy)
    return evaluate(images, found, model.info.classes, threshold, keypoints_xy)


def _with_weak_ones(
    model: AnyModel, rgb: Pixels, threshold: float
) -> tuple[Findings, Floats | None]:
    """Return what `detect` gives, and then the finds under the threshold, with their keypoints.

    One run at the floor would not do: there, weak finds suppress some that `detect` gives.
    """
    sure, weak = model(rgb, threshold), model(rgb, FLOOR_THRESHOLD)
    iou = box_iou(weak.findings.xyxy[:, None], sure.findings.xyxy).max(1, initial=0)
    new = (weak.findings.score < threshold) & (iou < SAME_SHOOT_IOU)
    findings = Findings.join([sure.findings, weak.findings[new]])
    if sure.keypoints_xy is None or weak.keypoints_xy is None:
        return findings, None
    return findings, np.concatenate([sure.keypoints_xy, weak.keypoints_xy[new]])


def evaluate(
    images: Sequence[LabelledImage],
    found: Sequence[Findings],
    classes: tuple[str, ...],
    threshold: float,
    keypoints_xy: Sequence[Floats | None] = (),
) -> tuple[Evaluation, list[Outcome]]:
    """Hold each image's detections, and their (N, 5, 2) keypoints if any, against its labels."""
    truth = [
        _record(index, label.category, label.xyxy) | {"iscrowd": int(label.crowd)}
        for index, image in enumerate(images)
        for label in image.labels
    ]
    single = [record for record in truth if not record["iscrowd"]]
    if not single:
        raise InputError("these images have no labels to evaluate against")
    detections = [
        _record(index, category, xyxy) | {"score": score}
        for index, own in enumerate(found)
        for category, xyxy, score in zip(own.category, own.xyxy, own.score, strict=True)
    ]
    by_class = {
        name: _Curve(truth, detections, len(images), [index]).figures(threshold)
        for index, name in enumerate(classes)
        if any(record["category_id"] == index for record in single)
    }
    together = _Curve(truth, detections, len(images), list(range(len(classes))))
    views = zip(images, found, keypoints_xy or [None] * len(images), strict=True)
    each = [outcome for image, own, xy in views for outcome in outcomes(image, own, threshold, xy)]
    evaluation = Evaluation(
        threshold=threshold,
        best_threshold=together.best_threshold(),
        mean_ap=float(np.mean([figures.ap for figures in by_class.values()])),
        accuracy=sum(int(outcome.labelled == outcome.detected) for outcome in each) / len(single),
        classes=classes,
        grades=by_class,
        ungraded=together.figures(threshold),
        confusion=confusion(each, len(classes)),
        leaves=leaf_counts(each) if classes == GRADES else None,
        points=point_figures(each) if classes == GRADES else {},
    )
    return evaluation, each


class _Curve:
    """COCO's matching of some classes, taken as one."""

    def __init__(
        self,
        truth: list[dict[str, Any]],
        detections: list[dict[str, Any]],
        images: int,
        categories: list[int],
    ) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            coco = COCOeval(*(_coco(r, images, categories) for r in (truth, detections)), "bbox")
            coco.params.catIds, coco.params.useCats = categories, 0
            # COCO's own limit of 100 an image would cap the recall on a full bush.
            coco.params.iouThrs, coco.params.maxDets = np.array([0.5]), [len(detections)]
            coco.params.areaRng, coco.params.areaRngLbl = [[0, 1e10]], ["all"]
            coco.evaluate()
            coco.accumulate()
        matches = [match for match in coco.evalImgs if match]
        self.curve = coco.eval["precision"].ravel()
        self.labels = sum(int(np.sum(match["gtIgnore"] == 0)) for match in matches)
        scored = np.concatenate([match["dtIgnore"][0] == 0 for match in matches])
        self.score = np.concatenate([match["dtScores"] for match in matches])[scored]
        self.right = np.concatenate([match["dtMatches"][0] > 0 for match in matches])[scored]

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


def _record(image: int, category: int, xyxy: Floats) -> dict[str, Any]:
    x1, y1, x2, y2 = xyxy.tolist()
    box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1), "iscrowd": 0}
    return {"image_id": image, "category_id": int(category)} | box


def _coco(records: list[dict[str, Any]], images: int, categories: list[int]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": index} for index in range(images)],
        "categories": [{"id": index} for index in categories],
        "annotations": [record | {"id": number} for number, record in enumerate(records, 1)],
    }
    coco.createIndex()
    return coco
