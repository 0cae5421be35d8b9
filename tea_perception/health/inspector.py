"""Running a disease model on a colour image."""

import cv2

from tea_perception.core.arrays import Pixels
from tea_perception.detection.scaling import PADDING, scaled, scaled_and_padded
from tea_perception.detection.suppression import best_of_each, merge
from tea_perception.health.findings import Findings
from tea_perception.models.backends import Backend
from tea_perception.models.catalogue import Task, architecture_of


class Inspector:
    """Sees an image whole, with its long side scaled to the model's input size."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.info = backend, backend.info
        self.classifies = architecture_of(self.info).task is Task.CLASSIFICATION

    def __call__(self, rgb: Pixels, threshold: float = 0.0) -> Findings:
        """Return the findings in (H, W, 3) RGB, best first, and one for each place."""
        threshold = threshold or self.info.threshold
        height, width = rgb.shape[:2]
        scale = self.info.input_size / max(height, width)
        prepare = _scaled_and_centred if self.classifies else scaled_and_padded
        # Candidates down to half a finding's score have a say in its box.
        xyxy, class_scores = self._backend.run(prepare(rgb, scale), threshold / 2)
        score = class_scores.max(1)
        kept = best_of_each(xyxy, score, threshold)
        boxes = (merge(xyxy, score, kept, xyxy) / scale).clip(0, (width, height) * 2)
        found = Findings(boxes, score[kept].astype(float), class_scores[kept].argmax(1))
        return found[(boxes[:, 2:] - boxes[:, :2]).min(1) > 0]


def _scaled_and_centred(rgb: Pixels, scale: float) -> Pixels:
    """A classifier has learned from squares with the photograph in the middle."""
    rgb = scaled(rgb, scale)
    side = max(rgb.shape[:2]) + -max(rgb.shape[:2]) % 32
    rows, columns = side - rgb.shape[0], side - rgb.shape[1]
    top, left = rows // 2, columns // 2
    return cv2.copyMakeBorder(
        rgb, top, rows - top, left, columns - left, cv2.BORDER_CONSTANT, value=PADDING
    )
