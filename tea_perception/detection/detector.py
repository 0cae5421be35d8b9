"""Grading the shoots in a colour image."""

import time
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.detection.scaling import scaled_and_padded
from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.detection.suppression import best_of_each, merge, repeats
from tea_perception.models.backends import Backend, Outputs, load_backend

_SPLITS = np.cumsum([4, len(GRADES), 3 * len(KEYPOINTS), len(KEYPOINTS)])


class Detector:
    """Runs a shoot model: by default the shipped one."""

    def __init__(
        self, model: str | Path | Backend = "", device: str = "cpu", threads: int = 2
    ) -> None:
        if isinstance(model, str | Path):
            model = load_backend(model, device, threads)
        self._backend, self.info = model, model.info
        if not self.info.grades_shoots:
            raise InputError(
                f"this {self.info.architecture} model does not grade shoots. A disease model is "
                "for `detect`, `evaluate` and health_node."
            )
        self.seconds: dict[str, float] = {}
        """What each stage took on the last image."""

    def __call__(self, rgb: Pixels, threshold: float = 0.0, scale: float = 0.0) -> Shoots:
        """Return the shoots in (H, W, 3) RGB, best first.

        By default the threshold is the model's, and the long side is scaled to its input size.
        """
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be from 0 to 1, not {threshold}")
        threshold = threshold or self.info.threshold
        height, width = rgb.shape[:2]
        scale = scale or self.info.input_size / max(height, width)
        started = time.perf_counter()
        scaled = scaled_and_padded(rgb, scale)
        ready = time.perf_counter()
        # Candidates down to half a shoot's score have a say in its mean.
        found = Outputs(*self._backend.run(scaled, threshold / 2))
        inferred = time.perf_counter()
        shoots = self._shoots(found, threshold, scale, len(scaled), (width, height))
        stages = ready - started, inferred - ready, time.perf_counter() - inferred
        self.seconds = dict(zip(("scale", "network", "suppress"), stages, strict=True))
        return shoots

    def _shoots(
        self, found: Outputs, threshold: float, scale: float, rows: int, size_xy: tuple[int, int]
    ) -> Shoots:
        """Return one shoot for each cluster of candidates, in source pixels."""
        kept = best_of_each(found.xyxy, found.score, threshold)
        xyz = found.keypoints_xyz.reshape(-1, 3 * len(KEYPOINTS))
        values = np.hstack(
            [found.xyxy, found.grade_probabilities, xyz, found.visible, found.spread_px]
        )
        merged = merge(found.xyxy, found.score, kept, values)
        xyxy, grades, xyz, visible, spread = np.split(merged, _SPLITS, 1)

        keypoints = mask = None
        if "keypoints" in self.info.trained_heads:
            xyz = xyz.reshape(-1, len(KEYPOINTS), 3) / scale
            keypoints = Keypoints(xyz[..., :2], xyz[..., 2], visible, spread / scale)
        if "mask" in self.info.trained_heads:
            mask = Mask(found.mask_logits, scale * len(found.mask_logits) / rows)
        xyxy = (xyxy / scale).clip(0, size_xy * 2)
        shoots = Shoots(xyxy, found.score[kept].astype(float), grades, keypoints, mask)
        shoots = shoots[(xyxy[:, 2:] - xyxy[:, :2]).min(1) > 0]
        return shoots[~repeats(shoots.keypoints.xy, shoots.grade)] if shoots.keypoints else shoots
