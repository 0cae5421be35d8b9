"""Grading the shoots in a colour image."""

import time
from operator import itemgetter
from pathlib import Path

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError
from tea_perception.detection.finder import Finder, Found
from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.detection.suppression import repeats
from tea_perception.models.backends import Backend, load_backend
from tea_perception.models.catalogue import Task

_AVERAGED = ("grade_probabilities", "keypoints_xyz", "visible", "spread_px")


class Detector:
    """Runs a shoot model: by default the shipped one."""

    def __init__(
        self, model: str | Path | Backend = "", device: str = "cpu", threads: int = 2
    ) -> None:
        if isinstance(model, str | Path):
            model = load_backend(model, device, threads)
        self.info = model.info
        if self.info.task is not Task.GRADING:
            raise InputError(
                f"this {self.info.architecture} model does not grade shoots. A disease model is "
                "for `detect`, `evaluate` and health_node."
            )
        self._find = Finder(model, itemgetter("score"), _AVERAGED)
        self.seconds: dict[str, float] = {}
        """What each stage took on the last image."""

    def __call__(self, rgb: Pixels, threshold: float = 0.0, scale: float = 0.0) -> Shoots:
        """Return the shoots in (H, W, 3) RGB, best first.

        By default the threshold is the model's, and the long side is scaled to its input size.
        """
        started = time.perf_counter()
        shoots = self._shoots(self._find(rgb, threshold, scale))
        rest = time.perf_counter() - started - sum(self._find.seconds.values())
        self.seconds = self._find.seconds | {"suppress": rest}
        return shoots

    def _shoots(self, found: Found) -> Shoots:
        means, scale = found.means, found.scale
        keypoints = mask = None
        if "keypoints" in self.info.trained_heads:
            xyz, spread_px = means["keypoints_xyz"] / scale, means["spread_px"] / scale
            keypoints = Keypoints(xyz[..., :2], xyz[..., 2], means["visible"], spread_px)
        if "mask" in self.info.trained_heads:
            logits = found.outputs["mask_logits"]
            mask = Mask(logits, scale * len(logits) / found.input_rows)
        shoots = Shoots(found.xyxy, found.score, means["grade_probabilities"], keypoints, mask)
        return shoots[~repeats(keypoints.xy, shoots.grade, shoots.score)] if keypoints else shoots
