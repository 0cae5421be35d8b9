"""From a frame to ordered picks. Live and offline runs both go through here."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from tea_perception.consistency.faults import Fault
from tea_perception.consistency.monitor import Monitor
from tea_perception.consistency.sizes import impossible_size
from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError
from tea_perception.core.reasons import Reason, by_name
from tea_perception.core.timeline import Timeline, restarted
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.locating.locate import locate
from tea_perception.locating.upright import detect_upright
from tea_perception.models.calibration import FIRST_CALIBRATION, Calibration
from tea_perception.picking.choose import Choice, Chooser
from tea_perception.picking.counts import Counts
from tea_perception.picking.picks import Checks, Result, Target, no_view
from tea_perception.settings import Settings
from tea_perception.tracking.pace import Pace
from tea_perception.tracking.tracker import Tracker

_log = logging.getLogger(__name__)

T = TypeVar("T", bound=Target)
Detect = Callable[[Pixels, float], Shoots]
"""Maps RGB and a threshold (0 for the model's own) to shoots with keypoints and a mask."""


class Pipeline:
    """`tracked=False` gives each frame's own observations.

    `detect` stands in for the model, and `calibration` for the model's own. A `detect` that is no
    `Detector` has none, and gets `FIRST_CALIBRATION` unless one is given. With an `id_prefix`, ids
    are the same in every run; a planner needs the default, with which they never are.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        tracked: bool = True,
        detect: Detect | None = None,
        calibration: Calibration | None = None,
        id_prefix: str = "",
    ) -> None:
        self.settings = settings or Settings()
        self.detect = detect or load_detector(self.settings)
        calibration = calibration or _calibration_of(self.detect)
        self.seconds: dict[str, float] = {}
        """What each stage took on the last frame."""
        self._tracked, self._frame_id = tracked, ""
        self._tracker, self._chooser = Tracker(calibration), Chooser(calibration, id_prefix)
        self._beside = ThreadPoolExecutor(1)
        """Checks a frame while the detector, which gains little from a second core, runs."""
        self.reset()

    def process(self, frame: Frame) -> Result:
        settings, frame_id = self.settings, frame.output.frame_id
        self._check_placement(frame)
        if not self._tracked:
            settings = replace(settings, confirm_frames=1)
            self.reset()
        elif frame_id != self._frame_id or restarted(self._timeline.stamp_ns, frame.stamp_ns):
            self.reset()
        self._frame_id, stamp_ns = frame_id, frame.stamp_ns
        searched = self._pace.is_due(frame, settings.search_period)
        frame = replace(frame, stamp_ns=self._timeline.advance(stamp_ns))

        self.seconds = {}
        check: Callable[[], None] = partial(self._check, frame, settings)
        if searched and settings.threads > 1:
            check = self._beside.submit(check).result
        try:
            if searched:
                self._search(frame, settings)
        finally:
            with self._timed("check"):
                check()
        shoots, sightings = self._found
        fault = self._monitor.fault or impossible_size(sightings, frame.stamp_ns)
        if fault:
            self._tracker.doubt(fault.since_ns)
            self._chooser.doubt(fault.since_ns)
        if held := bool(fault or self._monitor.suspicious):
            sightings = sightings[np.empty(0, int)]
        with self._timed("track"):
            if searched:
                tracks = self._tracker.update(sightings, frame, settings, self._chooser.pins())
            else:
                tracks = self._tracker.coast(frame, settings)
        with self._timed("choose"):
            choice = self._chooser.choose(tracks, frame, settings, not held, searched)
        choice.withheld[Reason.TOO_FAR] = len(shoots) - len(sightings)
        if held:
            choice = Choice((), tuple, Counter({Reason.INCONSISTENT: len(shoots)}), no_view)
        ahead_ns = self._timeline.ahead_ns
        return Result(
            stamp_ns,
            frame_id,
            _restamped(choice.picks, ahead_ns),
            shoots,
            by_name(choice.withheld),
            settings.pick_standard,
            self._checks(fault, held),
            describe=lambda: _restamped(choice.candidates(), ahead_ns),
            counts=self.counts,
            trim=settings.trim,
            plan=choice.plan,
            searched=searched,
        )

    @property
    def counts(self) -> Counts:
        """Harvested, missed and given-up shoots by grade, since the last reset."""
        return self._chooser.counts

    def picked(self, pick_id: str) -> None:
        """Retire a pick. Its stub is never offered, and it returns only if it is seen to stand."""
        self._chooser.mark_picked(pick_id)

    def failed(self, pick_id: str) -> None:
        """Defer a pick by `retry_delay`, or give it up after `max_attempts`."""
        self._chooser.mark_failed(pick_id, self.settings)

    def skip_view(self) -> None:
        """Say that the camera cannot go to the next view. The next frame gives another place."""
        self._chooser.skip_view()

    def reset(self) -> None:
        """Forget every shoot. Ids are not used again."""
        self._tracker.reset()
        self._chooser.reset()
        self._monitor, self._timeline, self._frame_id = Monitor(), Timeline(), ""
        self._pace = Pace()

    def _search(self, frame: Frame, settings: Settings) -> None:
        with self._timed("detect"):
            shoots = detect_upright(lambda rgb: self.detect(rgb, settings.threshold), frame)
        with self._timed("locate"):
            self._found = shoots, locate(shoots, frame, settings)

    def _check(self, frame: Frame, settings: Settings) -> None:
        if shift := self._monitor.update(frame, settings):
            self._tracker.follow(shift)
            self._chooser.follow(shift)

    def _checks(self, fault: Fault | None, held: bool) -> Checks:
        motion, scale = self._monitor.motion, self._tracker.depth_scale
        return Checks(
            fault=fault,
            residual_m=motion.residual_m,
            slips=motion.slips,
            depth_scale=scale.ratio if scale.is_measured else None,
            sway_speed=self._tracker.sway.speed if self._tracker.sway.scatter else None,
            held=held,
        )

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - started

    def _check_placement(self, frame: Frame) -> None:
        wanted = {"target": self.settings.target_frame, "reach": self.settings.reach_frame}
        for kind, name in wanted.items():
            placement = getattr(frame, kind)
            if name and (placement is None or placement.frame_id != name.lstrip("/")):
                raise InputError(
                    f"{kind}_frame is {name!r}, but this frame does not say where the camera is in "
                    "it. Pass the same settings to open_source."
                )


def load_detector(settings: Settings) -> Detector:
    """Return the model that the settings name, if it can place cuts."""
    detector = Detector(settings.model, settings.device, settings.threads, settings.max_readings)
    if missing := {"keypoints", "mask"} - set(detector.info.trained_heads):
        raise InputError(
            f"{settings.model} was never taught its {' or '.join(sorted(missing))}, so it can "
            "grade shoots but not place cuts. Train from the shipped model, or on simulated images."
        )
    return detector


def _restamped(targets: tuple[T, ...], ahead_ns: int) -> tuple[T, ...]:
    """Return the sightings' times by the camera's clock, which may have been set back."""
    if not ahead_ns:
        return targets
    return tuple(replace(t, seen_ns=max(t.seen_ns - ahead_ns, 0)) for t in targets)


def _calibration_of(detect: Detect) -> Calibration:
    if not isinstance(detect, Detector):
        return FIRST_CALIBRATION
    if detect.info.calibration is None:
        _log.warning(
            "this model is not calibrated, so its cuts, their scores and their covariances "
            "follow another model's errors. Fit its own with `tea-perception calibrate`."
        )
    return detect.info.calibration or FIRST_CALIBRATION
