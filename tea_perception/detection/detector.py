"""Grading the shoots in a colour image."""

import time
from operator import itemgetter
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError
from tea_perception.detection.finder import Finder, checked
from tea_perception.detection.rereading import read_closely
from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.detection.suppression import MAX_SHOOTS, repeats
from tea_perception.models.backends import Backend, load_backend
from tea_perception.models.catalogue import Task
from tea_perception.reading.reader import Reader

LEAST_PROPOSAL = 0.04
"""The first network's score from which a find is worth reading."""
_AVERAGED = ("grade_probabilities", "keypoints_xyz", "visible", "spread_px")


class Detector:
    """Runs a shoot model: by default the shipped one."""

    def __init__(
        self,
        model: str | Path | Backend = "",
        device: str = "cpu",
        threads: int = 2,
        max_readings: int = MAX_SHOOTS,
    ) -> None:
        if isinstance(model, str | Path):
            model = load_backend(model, device, threads)
        self.info = model.info
        if self.info.task is not Task.GRADING:
            raise InputError(
                f"this {self.info.architecture} model does not grade shoots. A disease model is "
                "for `detect`, `evaluate` and health_node."
            )
        self.find = Finder(model, itemgetter("score"), _AVERAGED)
        self._max_readings = max_readings
        self.reader: Reader | None = None
        if model.reader and self.info.reader:
            self.reader = Reader(model.reader, self.info.reader.window, threads)
        self.seconds: dict[str, float] = {}
        """What each stage took on the last image."""

    def __call__(self, rgb: Pixels, threshold: float = 0.0, scale: float = 0.0) -> Shoots:
        """Return the shoots in (H, W, 3) RGB, best first.

        By default the threshold is the model's, and the long side is scaled to its input size.
        """
        started = time.perf_counter()
        threshold = checked(threshold) or self.info.threshold
        if self.reader is None:
            shoots, reading = self.propose(rgb, threshold, scale), 0.0
        else:
            # Some of the boxes will turn out to be of one shoot.
            boxes = min(3 * self._max_readings // 2, MAX_SHOOTS)
            proposals = self.propose(rgb, min(threshold, LEAST_PROPOSAL), scale, boxes)
            proposed = time.perf_counter()
            proposals = proposals[np.arange(len(proposals))[: self._max_readings]]
            shoots = read_closely(self.reader, rgb, proposals)
            best = np.argsort(-shoots.score, kind="stable")
            shoots = once_each(shoots[best[shoots.score[best] >= threshold]])
            reading = time.perf_counter() - proposed
        stages = self.find.seconds | {"read": reading}
        self.seconds = stages | {"suppress": time.perf_counter() - started - sum(stages.values())}
        return shoots

    def propose(
        self, rgb: Pixels, threshold: float, scale: float = 0.0, most: int = MAX_SHOOTS
    ) -> Shoots:
        """Return what the first network finds by itself, best first."""
        found = self.find(rgb, threshold, scale, most)
        means, scale = found.means, found.scale
        keypoints = mask = None
        if "keypoints" in self.info.trained_heads:
            xyz, spread_px = means["keypoints_xyz"] / scale, means["spread_px"] / scale
            keypoints = Keypoints(xyz[..., :2], xyz[..., 2], means["visible"], spread_px)
        if "mask" in self.info.trained_heads:
            logits = found.outputs["mask_logits"]
            mask = Mask(logits, scale * len(logits) / found.input_rows)
        grades = means["grade_probabilities"]
        return once_each(Shoots(found.xyxy, found.score, grades, keypoints, mask))


def once_each(shoots: Shoots) -> Shoots:
    points = shoots.keypoints
    return shoots[~repeats(points.xy, shoots.grade, shoots.score)] if points else shoots
