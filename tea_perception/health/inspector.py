"""Running a disease model on a colour image."""

import cv2

from tea_perception.core.arrays import Pixels
from tea_perception.detection.finder import Finder
from tea_perception.detection.scaling import PADDING, scaled, scaled_and_padded
from tea_perception.health.findings import Findings
from tea_perception.models.backends import Backend
from tea_perception.models.catalogue import Task


class Inspector:
    """Sees an image whole, with its long side scaled to the model's input size."""

    TASKS = (Task.DETECTION, Task.CLASSIFICATION)

    def __init__(self, backend: Backend) -> None:
        self.info = backend.info
        self.classifies = self.info.task is Task.CLASSIFICATION
        prepare = _scaled_and_centred if self.classifies else scaled_and_padded
        self._find = Finder(backend, lambda out: out["class_scores"].max(1), prepare=prepare)

    def __call__(self, rgb: Pixels, threshold: float = 0.0) -> Findings:
        """Return the findings in (H, W, 3) RGB, best first, and one for each place."""
        found = self._find(rgb, threshold)
        category = found.outputs["class_scores"][found.leaders].argmax(1)
        return Findings(found.xyxy, found.score, category)


def _scaled_and_centred(rgb: Pixels, scale: float) -> Pixels:
    """A classifier has learned from squares with the photograph in the middle."""
    rgb = scaled(rgb, scale)
    side = max(rgb.shape[:2]) + -max(rgb.shape[:2]) % 32
    rows, columns = side - rgb.shape[0], side - rgb.shape[1]
    top, left = rows // 2, columns // 2
    return cv2.copyMakeBorder(
        rgb, top, rows - top, left, columns - left, cv2.BORDER_CONSTANT, value=PADDING
    )
