"""What the pipeline needs of a model: its two networks, and their calibration."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Ints, Pixels
from tea_perception.core.errors import InputError
from tea_perception.detection.detector import Detector
from tea_perception.detection.rereading import combined_score
from tea_perception.detection.shoots import Shoots
from tea_perception.models.calibration import Calibration
from tea_perception.models.stock_calibrations import stock_calibration
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import UNSEEN, Tracks
from tea_perception.tracking.windows import Read

_log = logging.getLogger(__name__)

Detect = Callable[[Pixels, float], Shoots]
"""Maps RGB and a least score to shoots with keypoints and a mask."""
_LEAST_FIND = 0.1
"""A track may start from so faint a find, since the reader has the last word."""


@dataclass(frozen=True)
class ShootModel:
    detect: Detect
    read: Read | None
    """Without a reader, the detector's finds are the readings."""
    calibration: Calibration
    threshold: float = 0.0
    """The least score of a published detection."""

    @classmethod
    def load(cls, settings: Settings) -> "ShootModel":
        return cls.of(load_detector(settings))

    @classmethod
    def of(cls, detector: Detector) -> "ShootModel":
        info = detector.info
        stock = stock_calibration(bool(info.reader))
        if info.calibration in (None, stock):
            _log.warning(
                "this model is not calibrated, so its cuts, their scores and their covariances "
                "follow another model's errors. Fit its own with `tea-perception calibrate`."
            )
        calibration = info.calibration or stock
        return cls(detector.propose, detector.reader, calibration, info.threshold)

    def threshold_for(self, settings: Settings) -> float:
        return settings.threshold or self.threshold

    def least_find_for(self, settings: Settings) -> float:
        own = min(self.threshold, _LEAST_FIND) if self.read else self.threshold
        return settings.threshold or own

    def published(self, found: Shoots, tracks: Tracks, settings: Settings) -> tuple[Shoots, Ints]:
        """Return the finds that pass the threshold with the reader's say, and their rows."""
        score = found.score.copy()
        if self.read:
            read = (tracks.detection != UNSEEN) & tracks.is_read
            rows = tracks.detection[read]
            score[rows] = combined_score(score[rows], tracks.estimate.score[read])
        rows = np.argsort(-score, kind="stable")
        rows = rows[score[rows] >= self.threshold_for(settings)]
        return replace(found, score=score)[rows], rows


def load_detector(settings: Settings) -> Detector:
    """Return the model that the settings name, if it can place cuts."""
    detector = Detector(settings.model, settings.device, settings.threads)
    if missing := {"keypoints", "mask"} - set(detector.info.trained_heads):
        raise InputError(
            f"{settings.model} was never taught its {' or '.join(sorted(missing))}, so it can "
            "grade shoots but not place cuts. Train from the shipped model, or on simulated images."
        )
    return detector
