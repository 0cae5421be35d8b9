"""The cuts of the tracks near the camera. They are placed again only when something has changed."""

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.cutting.cut import Cuts, place_cuts
from tea_perception.models.calibration import Calibration
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks


class Cutter:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._last: tuple[object, Cuts] | None = None

    def __call__(self, tracks: Tracks, unsteady: Floats, settings: Settings) -> Cuts:
        columns = tracks.number, tracks.revision, tracks.found_score, unsteady
        inputs = settings, [np.ascontiguousarray(column).tobytes() for column in columns]
        if self._last is None or self._last[0] != inputs:
            estimate, found_score = tracks.estimate, tracks.found_score
            self._last = (
                inputs,
                place_cuts(estimate, found_score, unsteady, self._calibration, settings),
            )
        return self._last[1]
