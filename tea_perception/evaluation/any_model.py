"""One way to put photographs to a model of any task, for the commands that take them all."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.grades import GRADES
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.detection.tiles import MAX_READINGS, detect_photograph
from tea_perception.health.findings import Findings
from tea_perception.health.inspector import Inspector
from tea_perception.models.backends import Backend, load_backend
from tea_perception.models.catalogue import Task
from tea_perception.models.model_info import ModelInfo
from tea_perception.output import drawing, records


class Answer(Protocol):
    """What a model made of one photograph."""

    @property
    def findings(self) -> Findings: ...

    @property
    def keypoints_xy(self) -> Floats | None:
        """(N, 5, 2) for the findings, if the model places any."""

    def summary(self) -> str: ...

    def record(self, image: Path) -> records.Record: ...

    def draw(self, rgb: Pixels) -> Pixels: ...


Ask = Callable[[Pixels, float], Answer]


class AnyModel:
    """By default the shipped shoot model."""

    def __init__(self, model: str | Path = "", device: str = "cpu") -> None:
        backend = load_backend(model, device, threads=2)
        self.info, self._ask = backend.info, _ASKERS[backend.info.task](backend)

    def __call__(self, rgb: Pixels, threshold: float = 0.0) -> Answer:
        return self._ask(rgb, threshold)


def _grader(backend: Backend) -> Ask:
    detector = Detector(backend, max_readings=MAX_READINGS)
    return lambda rgb, threshold: _Graded(detect_photograph(detector, rgb, threshold))


def _inspector(backend: Backend) -> Ask:
    inspect = Inspector(backend)
    return lambda rgb, threshold: _Inspected(inspect(rgb, threshold), backend.info)


_ASKERS = {Task.GRADING: _grader, Task.DETECTION: _inspector, Task.CLASSIFICATION: _inspector}


@dataclass(frozen=True)
class _Graded:
    shoots: Shoots

    @property
    def findings(self) -> Findings:
        return Findings(self.shoots.xyxy, self.shoots.score, self.shoots.grade)

    @property
    def keypoints_xy(self) -> Floats | None:
        return None if self.shoots.keypoints is None else self.shoots.keypoints.xy

    def summary(self) -> str:
        counts = Counter(self.shoots.grade.tolist())
        by_grade = ", ".join(f"{counts[n]} of {name}" for n, name in enumerate(GRADES))
        return f"{len(self.shoots)} shoots ({by_grade})"

    def record(self, image: Path) -> records.Record:
        return records.detection_record(image, self.shoots)

    def draw(self, rgb: Pixels) -> Pixels:
        return drawing.draw_shoots(rgb, self.shoots)


@dataclass(frozen=True)
class _Inspected:
    findings: Findings
    info: ModelInfo
    keypoints_xy: None = None

    def summary(self) -> str:
        names = [self.info.classes[category] for category in self.findings.category]
        if not names:
            return "nothing passes the threshold"
        if self.info.task is Task.CLASSIFICATION:
            return f"{names[0]}, score {self.findings.score[0]:.2f}"
        return ", ".join(f"{count} of {name}" for name, count in Counter(names).most_common())

    def record(self, image: Path) -> records.Record:
        found = self.findings
        detections = [
            {
                "label": self.info.classes[category],
                "score": round(float(score), 5),
                "box": xyxy.round(2).tolist(),
            }
            for category, score, xyxy in zip(found.category, found.score, found.xyxy, strict=True)
        ]
        return {"image": str(image), "detections": detections}

    def draw(self, rgb: Pixels) -> Pixels:
        found, names = self.findings, drawing.drawable(self.info.classes)
        pairs = zip(found.category, found.score, strict=True)
        return drawing.draw_boxes(rgb, found.xyxy, [f"{names[c]} {s:.2f}" for c, s in pairs])
