"""From a frame to ordered picks. Live and offline runs both go through here."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from tea_perception.consistency.colour import ColourCheck
from tea_perception.consistency.faults import Fault
from tea_perception.consistency.monitor import Monitor
from tea_perception.consistency.sizes import impossible_size
from tea_perception.core.errors import InputError
from tea_perception.core.reasons import Reason, by_name
from tea_perception.core.timeline import Timeline, restarted
from tea_perception.cycle.counts import Counts
from tea_perception.cycle.cycle import Cycle, Turn
from tea_perception.cycle.scout import no_view
from tea_perception.frames.frame import Frame
from tea_perception.locating.locate import locate
from tea_perception.locating.upright import detect_upright
from tea_perception.models.calibration import Calibration
from tea_perception.picking.targets import Target
from tea_perception.result import Checks, Result
from tea_perception.settings import Settings
from tea_perception.shoot_model import Detect, ShootModel
from tea_perception.tracking.pace import Pace
from tea_perception.tracking.shoot_map import MAX_FINDS
from tea_perception.tracking.sway import RADIANS_A_SECOND
from tea_perception.tracking.tracker import Tracker
from tea_perception.tracking.tracks import UNSEEN, Tracks

T = TypeVar("T", bound=Target)


class Pipeline:
    """`tracked=False` gives each frame's own observations.

    `model` stands in for the one that the settings name. `detect` replaces only its search, and
    `calibration` only its weights. With an `id_prefix`, ids are the same in every run; a planner
    needs the default, with which they never are.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        tracked: bool = True,
        model: ShootModel | None = None,
        detect: Detect | None = None,
        calibration: Calibration | None = None,
        id_prefix: str = "",
    ) -> None:
        self.settings = settings or Settings()
        model = model or ShootModel.load(self.settings)
        self.model = model = replace(
            model, detect=detect or model.detect, calibration=calibration or model.calibration
        )
        self.seconds: dict[str, float] = {}
        """What each stage took on the last frame."""
        self._tracked, self._frame_id = tracked, ""
        self.tracker = Tracker(model.calibration, model.read)
        self._cycle = Cycle(model.calibration, id_prefix)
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
        seen = self._finds.seen
        sure = seen[seen.score >= self.model.threshold_for(settings)]
        fault = self._colour.fault or self._monitor.fault or impossible_size(sure, frame.stamp_ns)
        if fault:
            self.tracker.doubt(fault.since_ns, settings)
            self._cycle.scout.doubt(fault.since_ns)
        held = bool(fault or self._monitor.suspicious)
        with self._timed("track"):
            tracks = self._track(frame, settings, searched, held)
        if searched and not held:
            self.seconds["read"] = self.tracker.reading_seconds
            self.seconds["track"] -= self.seconds["read"]
        if held:
            turn = Turn((), tuple, Counter({Reason.INCONSISTENT: len(self._shoots)}), no_view)
        else:
            with self._timed("choose"):
                unsteady = self.tracker.disturbances.unsteady(settings)
                turn = self._cycle.turn(tracks, unsteady, frame, settings, searched)
            turn.withheld.update(self._untracked)
        ahead_ns = self._timeline.ahead_ns
        return Result(
            stamp_ns,
            frame_id,
            _restamped(turn.picks, ahead_ns),
            self._shoots,
            by_name(turn.withheld),
            settings.pick_standard,
            self._checks(fault, held),
            describe=lambda: _restamped(turn.candidates(), ahead_ns),
            counts=self.counts,
            trim=settings.trim,
            plan=turn.plan,
            searched=searched,
        )

    @property
    def counts(self) -> Counts:
        """Harvested, missed and given-up shoots by grade, since the last reset."""
        return self._cycle.counts

    def picked(self, pick_id: str) -> None:
        """Retire a pick. Its stub is never offered, and it returns only if it is seen to stand."""
        self._cycle.mark_picked(pick_id)

    def failed(self, pick_id: str) -> None:
        """Defer a pick by `retry_delay`, or give it up after `max_attempts`."""
        self._cycle.mark_failed(pick_id, self.settings)

    def skip_view(self) -> None:
        """Say that the camera cannot go to the next view. The next frame gives another place."""
        self._cycle.scout.skip()

    def reset(self) -> None:
        """Forget every shoot. Ids are not used again."""
        self.tracker.reset()
        self._cycle.reset()
        self._monitor, self._timeline, self._frame_id = Monitor(), Timeline(), ""
        self._pace, self._colour = Pace(), ColourCheck(self._count_shoots)

    def _search(self, frame: Frame, settings: Settings) -> None:
        with self._timed("detect"):
            least = self.model.least_find_for(settings)
            self._found = detect_upright(lambda rgb: self.model.detect(rgb, least), frame)
            self._colour.update(frame)
        with self._timed("locate"):
            self._finds = locate(self._found, frame, settings)

    def _count_shoots(self, frame: Frame) -> int:
        threshold = self.model.threshold_for(self.settings)
        return len(detect_upright(lambda rgb: self.model.detect(rgb, threshold), frame))

    def _track(self, frame: Frame, settings: Settings, searched: bool, held: bool) -> Tracks:
        if not searched:
            return self.tracker.coast(frame, settings)
        if held:
            tracks = self.tracker.ignore()
        else:
            tracks = self.tracker.update(self._finds, frame, settings, self._cycle.pins())
        self._shoots, rows = self.model.published(self._found, tracks, settings)
        self.tracker.renumber_detections(rows)
        located = np.isin(rows, self._finds.detection)
        taken = np.isin(rows, self._finds.detection[:MAX_FINDS])
        self._untracked = {
            Reason.TOO_FAR: int(np.sum(~located)),
            Reason.UNREAD: int(np.sum(located & ~taken)),
            # Their tracks have been merged into others.
            Reason.DOUBLED: int(np.sum(taken) - np.sum(tracks.detection != UNSEEN)),
        }
        return tracks

    def _check(self, frame: Frame, settings: Settings) -> None:
        if shift := self._monitor.update(frame, settings):
            self.tracker.follow(shift)
            self._cycle.follow(shift)

    def _checks(self, fault: Fault | None, held: bool) -> Checks:
        motion, learned = self._monitor.motion, self.tracker.disturbances
        scale, sway_m = learned.depth_scale, learned.sway_m
        return Checks(
            fault=fault,
            residual_m=motion.residual_m,
            slips=motion.slips,
            depth_scale=scale.ratio if scale.is_measured else None,
            sway_speed=None if sway_m is None else sway_m * RADIANS_A_SECOND,
            held=held,
            setup=self._monitor.setup.fit,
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


def _restamped(targets: tuple[T, ...], ahead_ns: int) -> tuple[T, ...]:
    """Return the sightings' times by the camera's clock, which may have been set back."""
    if not ahead_ns:
        return targets
    return tuple(replace(t, seen_ns=max(t.seen_ns - ahead_ns, 0)) for t in targets)
