"""Fitting a model's calibration to simulated recordings, whose truth is known."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import trange

from tea_perception.core.errors import InputError
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.evaluation.matching import Matches, match
from tea_perception.evaluation.scoring import Score, score
from tea_perception.frames.frame import Frame
from tea_perception.models.calibration import FIRST_CALIBRATION, LEAST, MOST, Calibration
from tea_perception.output.records import pick_record
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings
from tea_perception.simulation.truth import FILE_NAME, FRAME_ID, Truth
from tea_perception.sources.opening import open_source

MIN_INSIDE_95 = 0.93
"""The least share of true cuts that lie inside their picks' 95% ellipsoids."""
MIN_WITHIN_10MM = 0.87
MAX_FRAMES = 1000
"""All are held in memory, at 6.5 MB each at 1280×720."""
_SHORTFALL_COST = 4.0
_GRADE_WORTH = 0.3
"""Both are in units of recall."""
_STEP = 0.2
_CHANGED_SHARE = 0.35
"""Of the weights, in each trial."""


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    frames: int
    before: Score
    after: Score


@dataclass(frozen=True)
class _Pass:
    """A recording with its detections, which no calibration changes."""

    frames: list[Frame]
    shoots: list[Shoots]
    truth: Truth

    def matches(self, settings: Settings, calibration: Calibration) -> Matches:
        shoots = iter(self.shoots)
        pipeline = Pipeline(settings, detect=lambda *_: next(shoots), calibration=calibration)
        records = (pick_record(pipeline.process(frame)) for frame in self.frames)
        return match(records, self.truth, settings.pick_standard)


def fit(detector: Detector, recordings: Sequence[Path], settings: Settings, trials: int) -> Fit:
    """Seek the most recall and right grades that keep picks in tolerance and ellipsoids honest.

    Withholding makes the figures jump, so the search is by seeded random steps, and no gradient.
    """
    if trials < 0:
        raise InputError(f"the number of trials must be at least 0, not {trials}")
    settings = replace(settings, target_frame=FRAME_ID)
    passes = _detected(recordings, detector, settings)

    def measure(calibration: Calibration) -> Score:
        runs = [(each.matches(settings, calibration), each.truth) for each in passes]
        return score(runs, settings.pick_standard)

    rng, best = np.random.default_rng(0), detector.info.calibration or FIRST_CALIBRATION
    before = figures = measure(best)
    for _ in trange(trials, unit="trial", disable=None):
        trial = _near(best, rng)
        if _merit(tried := measure(trial)) > _merit(figures):
            best, figures = trial, tried
    if not figures.picks:
        raise InputError(
            "the model gives no pick on these recordings, so there is nothing to fit. "
            "See why with `tea-perception pick`."
        )
    return Fit(best, sum(len(each.frames) for each in passes), before, figures)


def shortfall(figures: Score) -> float:
    """Return by how much picks miss the two floors, in all."""
    honest, near = figures.inside_95 or 0, figures.within_10mm or 0
    return max(MIN_INSIDE_95 - honest, 0) + max(MIN_WITHIN_10MM - near, 0)


def _merit(figures: Score) -> float:
    worth = (figures.recall or 0) + _GRADE_WORTH * (figures.right_grade or 0)
    return worth - _SHORTFALL_COST * shortfall(figures)


def _near(calibration: Calibration, rng: np.random.Generator) -> Calibration:
    weights = np.array(astuple(calibration))
    weights += rng.normal(0, _STEP, len(weights)) * (rng.random(len(weights)) < _CHANGED_SHARE)
    return Calibration(*np.abs(weights).round(2).clip(LEAST, MOST).tolist())


def _detected(recordings: Iterable[Path], detector: Detector, settings: Settings) -> list[_Pass]:
    passes, room = [], MAX_FRAMES
    for folder, truth in [(folder, _truth_in(folder)) for folder in recordings]:
        frames = list(islice(open_source(folder, settings), room + 1))
        if (room := room - len(frames)) < 0:
            raise InputError(f"the recordings are over the limit of {MAX_FRAMES:,} frames in all")
        shoots = [detector(frame.rgb, settings.threshold) for frame in frames]
        passes.append(_Pass(frames, shoots, truth))
    return passes


def _truth_in(folder: Path) -> Truth:
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder} has no {FILE_NAME}; name a folder that `simulate` wrote")
    return Truth.read(folder)
