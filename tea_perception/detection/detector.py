"""Grading the shoots in a colour image."""

from pathlib import Path

import cv2
import numpy as np

from tea_perception.arrays import Floats, Pixels
from tea_perception.detection.backends import Outputs, load_backend
from tea_perception.detection.model_info import SHIPPED_ONNX
from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.detection.suppression import suppress
from tea_perception.errors import InputError

_PADDING = (114, 114, 114)


class Detector:
    """Runs a model: by default the shipped one, at the threshold stored in it."""

    def __init__(
        self, model: str | Path | None = None, threshold: float | None = None, threads: int = 2
    ) -> None:
        self._backend = load_backend(Path(model or SHIPPED_ONNX).expanduser(), threads)
        self.info = self._backend.info
        self.threshold = self.info.threshold if threshold is None else threshold
        if not 0 < self.threshold <= 1:
            raise InputError(f"threshold must be above 0 and at most 1, not {threshold}")

    def __call__(self, rgb: Pixels) -> Shoots:
        """Return the shoots in (H, W, 3) RGB, best first."""
        height, width = rgb.shape[:2]
        scale = self.info.input_size / max(height, width)
        scaled = _scaled_and_padded(rgb, scale)
        # Candidates down to half a shoot's score have a say in its mean.
        found = Outputs(*self._backend.run(scaled, self.threshold / 2))
        kept, weights = suppress(found.xyxy, found.score, self.threshold)

        def mean(values: Floats) -> Floats:
            return np.tensordot(weights, values, 1).astype(float)

        keypoints = mask = None
        if "keypoints" in self.info.trained_heads:
            xyz = mean(found.keypoints_xyz) / scale
            spread = mean(found.spread_px) / scale
            keypoints = Keypoints(xyz[..., :2], xyz[..., 2], mean(found.visible), spread)
        if "mask" in self.info.trained_heads:
            mask = Mask(found.mask_logits, scale * len(found.mask_logits) / len(scaled))
        xyxy = (mean(found.xyxy) / scale).clip(0, (width, height, width, height))
        score = found.score[kept].astype(float)
        shoots = Shoots(xyxy, score, mean(found.grade_probabilities), keypoints, mask)
        return shoots[(xyxy[:, 2:] > xyxy[:, :2]).all(1)]


def _scaled_and_padded(rgb: Pixels, scale: float) -> Pixels:
    """Pad below and to the right only, so that coordinates need no offset."""
    height, width = (max(round(side * scale), 1) for side in rgb.shape[:2])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    scaled = cv2.resize(rgb, (width, height), interpolation=method)
    return cv2.copyMakeBorder(
        scaled, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT, value=_PADDING
    )
