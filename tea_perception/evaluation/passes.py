"""Recordings with their detections, to be replayed under any calibration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows, length, unit
from tea_perception.detection.shoots import Shoots
from tea_perception.evaluation.matching import Harvest, match
from tea_perception.evaluation.verdicts import NO_SHOOT, Plant
from tea_perception.frames.frame import Frame
from tea_perception.locating.locate import locate
from tea_perception.locating.sightings import Sightings
from tea_perception.models.calibration import Calibration
from tea_perception.output.records import pick_record
from tea_perception.picking.doubles import SAME_BUD_M
from tea_perception.picking.stems import usual_axis
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings
from tea_perception.simulation.truth import Truth
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.tracker import Tracker
from tea_perception.tracking.tracks import Tracks

_SAME_BEARING_M = 0.008
_SINGLE_FRAME_STEP = 4


@dataclass(frozen=True)
class Seen(Rows):
    """Sightings of true shoots."""

    sightings: Sightings
    keypoints: Floats
    """(N, 5, 3) of the truth; NaN past the last."""
    depth_scale: Floats


@dataclass(frozen=True)
class Moment:
    """The tracks that could be offered at one frame."""

    tracks: Tracks
    usual_axis: Floats
    plant: Plant

    @property
    def shoot(self) -> Ints:
        """The true shoot of each track, by its tip and its bud's base; or `NO_SHOOT`."""
        top = self.tracks.places.keypoints[:, :2]
        near = self.plant.neighbours(top[:, 1])
        gap = length(self.plant.stems[near, :2] - top[:, None]).mean(2)
        return np.where(gap.min(1) < SAME_BUD_M, near[np.arange(len(top)), gap.argmin(1)], NO_SHOOT)


class Pass:
    def __init__(
        self, frames: list[Frame], shoots: list[Shoots], truth: Truth, settings: Settings
    ) -> None:
        self.frames, self.truth, self._shoots, self._settings = frames, truth, shoots, settings
        self._plants = [Plant(truth, frame.stamp) for frame in frames]
        self._sightings = [locate(*pair, settings) for pair in zip(shoots, frames, strict=True)]

    def harvest(
        self, calibration: Calibration, settings: Settings, tracked: bool = True
    ) -> Harvest:
        """Run the whole pipeline, and judge its picks."""
        shoots = iter(self._shoots)
        pipeline = Pipeline(
            settings, tracked=tracked, detect=lambda *_: next(shoots), calibration=calibration
        )
        return match((pick_record(pipeline.process(f)) for f in self.frames), self.truth)

    def seen(self) -> Seen:
        """Pair sightings with true shoots by bearing, so that a wrong depth shows as an error."""
        parts = []
        for frame, plant, seen in zip(self.frames, self._plants, self._sightings, strict=True):
            seen = seen.moved(frame.output.pose)
            near, rows = plant.neighbours(seen.keypoints[:, 1]), np.arange(len(seen))
            offset = plant.stems[near, :2] - seen.eye[:, None, None]
            gap = (length(unit(offset) - seen.rays[:, None, :2]) * length(offset)).mean(2)
            shoot = near[rows, gap.argmin(1)]
            keypoints = self.truth.keypoints[shoot] + self.truth.shift_at(frame.stamp)[shoot, None]
            scale = np.full(len(seen), 1 + self.truth.depth_bias)
            parts.append(Seen(seen, keypoints, scale)[gap.min(1) < _SAME_BEARING_M])
        return Seen.join(parts)

    def follow(self, calibration: Calibration) -> tuple[list[Moment], float]:
        """Return the tracks at each frame, and how their sightings scattered."""
        tracker = Tracker(calibration)
        moments = [self._step(tracker, n, self._settings) for n in range(len(self.frames))]
        return moments, tracker.sway.scatter

    def glance(self, calibration: Calibration) -> Iterator[Moment]:
        """Yield some frames by themselves, as a camera that stands still would see them."""
        tracker, settings = Tracker(calibration), replace(self._settings, confirm_frames=1)
        for index in range(0, len(self.frames), _SINGLE_FRAME_STEP):
            tracker.reset()
            yield self._step(tracker, index, settings)

    def _step(self, tracker: Tracker, index: int, settings: Settings) -> Moment:
        frame = self.frames[index]
        tracks = tracker.update(self._sightings[index], frame, settings, Pins.none())
        recent = tracks[tracks.seen_within(settings.pick_lifetime, frame.stamp_ns)]
        return Moment(
            recent[recent.confirmed & ~recent.gone], usual_axis(recent), self._plants[index]
        )
