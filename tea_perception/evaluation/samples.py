"""The readings that a running pipeline held of each shoot, to be fused with any weights."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows, length
from tea_perception.core.reasons import Reason
from tea_perception.evaluation.verdicts import NO_SHOOT, Plant
from tea_perception.models.calibration import Calibration
from tea_perception.pipeline import Pipeline
from tea_perception.result import Result
from tea_perception.simulation.truth import Truth
from tea_perception.tracking.fusion import Conditions, Estimates, fuse
from tea_perception.tracking.observations import Observations

MOST_SAMPLES = 2000
"""Of one run."""
_SAME_SHOOT_M = 0.007
_MOMENTS = 8
_NOT_WEIGHED = {reason.value for reason in (Reason.UNREAD, Reason.UNCONFIRMED, Reason.UNCHECKED)}


@dataclass(frozen=True)
class Samples(Rows):
    """Tracks whose cut was weighed, each time that their readings had changed."""

    observations: Observations
    keypoints: Floats
    found_score: Floats


@dataclass(frozen=True)
class Run:
    samples: Samples
    conditions: Conditions
    unsteady: Floats
    truth: Truth

    def fused(self, calibration: Calibration) -> Estimates:
        samples = self.samples
        return fuse(samples.observations, samples.keypoints, calibration, self.conditions).estimates

    def shoots(self, keypoints: Floats) -> Ints:
        """Return the true shoot of each sample, by its tip and its bud's base; or `NO_SHOOT`."""
        near = Plant(self.truth, 0).neighbours(keypoints[:, 1])
        gap = length(self.truth.keypoints[near, :2] - keypoints[:, None, :2]).mean(2)
        return np.where(
            gap.min(1) < _SAME_SHOOT_M, near[np.arange(len(gap)), gap.argmin(1)], NO_SHOOT
        )

    def judge(self, position: Floats, axis: Floats, grade: Ints) -> tuple[Ints, Ints]:
        """As `Plant.judge`. In wind, the cuts are made at moments all through the run."""
        stamps = self.truth.sway_stamps[:: -(-len(self.truth.sway_stamps) // _MOMENTS)]
        verdict, shoot = np.empty((2, len(grade)), int)
        for first, stamp in enumerate(stamps):
            own = slice(first, None, len(stamps))
            verdict[own], shoot[own] = Plant(self.truth, stamp).judge(
                position[own], axis[own], grade[own]
            )
        return verdict, shoot


def sample(pipeline: Pipeline, results: Iterable[Result], truth: Callable[[], Truth]) -> Run:
    """`results` come from that pipeline, one at a time. The truth is asked for after the last."""
    shoots, revisions = pipeline.tracker.map, dict[int, int]()
    parts = [Samples(Observations.blank(0), np.empty((0, 5, 3)), np.empty(0))]
    for result in results:
        weighed = [each for each in result.candidates if each.reason not in _NOT_WEIGHED]
        numbers = [int(each.id.rpartition("-")[2]) for each in (*result.picks, *weighed)]
        tracks = shoots.tracks
        rows = np.flatnonzero(np.isin(tracks.number, numbers) & tracks.in_view)
        now = dict(zip(tracks.number[rows].tolist(), tracks.revision[rows].tolist(), strict=True))
        rows = rows[np.array([revisions.get(number) != now[number] for number in now], bool)]
        revisions |= now
        observations = shoots.observations(rows, trimmed=False)
        parts.append(
            Samples(observations, tracks.estimate.keypoints[rows], tracks.found_score[rows])
        )
    samples = Samples.join(parts)
    samples = samples[np.random.default_rng(0).permutation(len(samples))[:MOST_SAMPLES]]
    learned, settings = pipeline.tracker.disturbances, pipeline.settings
    return Run(samples, learned.conditions(settings), learned.unsteady(settings), truth())
