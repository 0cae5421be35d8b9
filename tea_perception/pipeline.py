"""From a frame to ordered picks. Live and offline runs both go through here."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from tea_perception.consistency.cameras import CameraChecks, agreed_slip
from tea_perception.consistency.faults import Fault
from tea_perception.consistency.sizes import impossible_size
from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError
from tea_perception.core.reasons import Reason, by_name
from tea_perception.core.timeline import restarted
from tea_perception.cycle.counts import Counts
from tea_perception.cycle.cycle import NO_FOCUS, Cycle, Turn
from tea_perception.cycle.ledger import Ledger
from tea_perception.cycle.reports import CutReport
from tea_perception.cycle.state import FAULT, PICK, state_without_picks
from tea_perception.frames.frame import Frame
from tea_perception.locating.locate import locate
from tea_perception.locating.sightings import Finds
from tea_perception.locating.upright import detect_upright
from tea_perception.models.calibration import Calibration
from tea_perception.picking.obstacles import obstacles
from tea_perception.picking.targets import Target
from tea_perception.result import Checks, Result
from tea_perception.settings import Settings
from tea_perception.shoot_model import Detect, ShootModel
from tea_perception.tracking.pace import Pace
from tea_perception.tracking.present import Displacement
from tea_perception.tracking.shoot_map import MAX_FINDS
from tea_perception.tracking.sway import RADIANS_A_SECOND
from tea_perception.tracking.tracker import Tracker
from tea_perception.tracking.tracks import UNSEEN, Tracks

T = TypeVar("T", bound=Target)


class Pipeline:
    """`tracked=False` gives each frame's own observations.

    `model` stands in for the one that the settings name. `detect` replaces only its search, and
    `calibration` only its weights. With an `id_prefix`, ids are the same in every run; a planner
    needs the default, with which they never are. The node gives its `ledger` setting here; nothing
    else opens that file, so a recording that is read with the robot's settings cannot change it.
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
        ledger: str | Path = "",
    ) -> None:
        self.settings = settings or Settings()
        model = model or ShootModel.load(self.settings)
        self.model = model = replace(
            model, detect=detect or model.detect, calibration=calibration or model.calibration
        )
        self.seconds: dict[str, float] = {}
        """What each stage took on the last frame."""
        self._tracked, self._frame_id, self._now_ns = tracked, "", 0
        self.tracker = Tracker(model.calibration, model.read)
        if ledger and id_prefix:
            raise InputError("a ledger needs ids that are never used again; leave id_prefix out")
        kept = Ledger.for_frame(ledger, self.settings.target_frame) if ledger else None
        self._cycle = Cycle(model.calibration, id_prefix, kept)
        self._beside = ThreadPoolExecutor(1)
        """Checks a frame while the detector, which gains little from a second core, runs."""
        self.reset()

    def process(self, frame: Frame) -> Result:
        """Take the frames of all `cameras` as they come. Each result is that of the whole map."""
        settings, frame_id, stamp_ns = self.settings, frame.output.frame_id, frame.stamp_ns
        self._check_placement(frame)
        if not self._tracked:
            settings = replace(settings, confirm_frames=1)
            self.reset()
        elif frame_id != self._frame_id or restarted(
            self._camera(frame).timeline.stamp_ns, stamp_ns
        ):
            self.reset()
        self._frame_id, camera = frame_id, self._camera(frame)
        # A shoot in focus is followed in every frame: by the reader, or else by a search.
        following = self._cycle.focused != NO_FOCUS and not self.model.read
        searched = self._paces[camera].is_due(frame, 0 if following else settings.search_period)
        frame = replace(frame, stamp_ns=camera.timeline.advance(stamp_ns))
        self._now_ns = camera.heard_ns = max(self._now_ns, frame.stamp_ns)

        self.seconds = {}
        fault = self._inspect(frame, camera, settings, searched)
        held = bool(fault or camera.monitor.suspicious or camera.jump)
        frame = replace(frame, stamp_ns=self._now_ns)
        camera.sound = None if held else frame
        live = [each for each in self._cameras.values() if each.is_live(self._now_ns, settings)]
        sound = [each.sound for each in live if each.sound]
        # While other cameras work, what they see must not be discarded again with each frame.
        if fault and not (sound and camera.fault):
            self.tracker.doubt(fault.since_ns, settings)
            self._cycle.scout.doubt(fault.since_ns)
        camera.fault = fault
        with self._timed("track"):
            tracks = self._track(frame, settings, searched, held)
        if searched and not held:
            self.seconds["read"] = self.tracker.reading_seconds
            self.seconds["track"] -= self.seconds["read"]
        if sound:
            shown = replace(max(sound, key=lambda f: f.stamp_ns), stamp_ns=self._now_ns)
            with self._timed("choose"):
                turn = self._turn(tracks, shown if held else frame, settings, searched, held)
        else:
            turn = Turn(withheld=Counter({Reason.INCONSISTENT: len(self._shoots)}))
        ahead_ns, ids = camera.timeline.ahead_ns, self._cycle.ids
        found = np.flatnonzero(tracks.detection != UNSEEN)
        numbers = dict(
            zip(tracks.detection[found].tolist(), tracks.number[found].tolist(), strict=True)
        )
        return Result(
            stamp_ns,
            frame_id,
            _restamped(turn.picks, ahead_ns),
            self._shoots,
            by_name(turn.withheld),
            settings.pick_standard,
            self._checks(camera, held=not sound),
            describe=lambda: _restamped(turn.candidates(), ahead_ns),
            counts=self.counts,
            trim=settings.trim,
            plan=turn.plan,
            searched=searched,
            decide=self._decision(turn, live, settings),
            focus=turn.focus,
            shoot_ids=tuple(
                ids.of(numbers[row]) if row in numbers else "" for row in range(len(self._shoots))
            ),
        )

    @property
    def counts(self) -> Counts:
        """Harvested, missed and given-up shoots by grade, since the last reset or in the ledger."""
        return self._cycle.counts

    def picked(self, pick_id: str) -> None:
        """Retire a pick. Its stub is never offered, and it returns only if it is seen to stand."""
        self._cycle.mark_picked(pick_id, self.settings)

    def failed(self, pick_id: str) -> None:
        """Defer a pick by `retry_delay`, or give it up after `max_attempts`."""
        self._cycle.mark_failed(pick_id, self.settings)

    def take_cuts(self) -> tuple[CutReport, ...]:
        """Return the changes of outcome since the last call. A ledger has them by then."""
        return self._cycle.outbox.take()

    def focus(self, pick_id: str) -> None:
        """Follow a pick or a candidate in each `Result.focus`, until its report or an empty id."""
        self._displacement = Displacement.unknown()
        self._cycle.focus(pick_id)

    def obstacles(self, frame: Frame, result: Result) -> Floats:
        """Return (N, 3) points of the bush, less the way to the focus or each arm's first pick."""
        firsts = {pick.arm: pick for pick in reversed(result.picks)}
        targets: list[Target] = [result.focus.target] if result.focus else []
        if self.settings.arms or not targets:
            targets += firsts.values()
        return obstacles(frame, targets, self.settings)

    def skip_view(self) -> None:
        """Say that the camera cannot go to the next view. The next frame gives another place."""
        self._cycle.skip_view(self.settings)

    def reset(self) -> None:
        """Forget every shoot that is not in the ledger. Ids are not used again."""
        self._cycle.reset()
        self.tracker.reset()
        self._cameras: dict[str, CameraChecks] = {}
        self._finds: dict[CameraChecks, Finds] = {}
        self._paces: dict[CameraChecks, Pace] = defaultdict(Pace)
        self._frame_id, self._now_ns, self._displacement = "", 0, Displacement.unknown()

    def _camera(self, frame: Frame) -> CameraChecks:
        name = frame.source if self.settings.cameras else ""
        if name not in self._cameras:
            self._cameras[name] = CameraChecks(self._count_shoots)
        return self._cameras[name]

    def _inspect(
        self, frame: Frame, camera: CameraChecks, settings: Settings, searched: bool
    ) -> Fault | None:
        """Check the frame, search it if that is due, and return what is wrong with it."""
        check: Callable[[], None] = partial(self._check, frame, camera, settings)
        if searched and settings.threads > 1:
            check = self._beside.submit(check).result
        try:
            if searched:
                self._search(frame, camera, settings)
        finally:
            with self._timed("check"):
                check()
        fault = camera.colour.fault or camera.monitor.fault or camera.knock(self._now_ns)
        return fault or impossible_size(self._finds[camera].seen, frame.stamp_ns)

    def _turn(
        self, tracks: Tracks, frame: Frame, settings: Settings, searched: bool, held: bool
    ) -> Turn:
        """If the newest frame was `held`, this one is another camera's, and has been used."""
        learned = self.tracker.disturbances
        unsteady = learned.unsteady(settings)
        turn = self._cycle.turn(tracks, unsteady, frame, settings, searched and not held)
        turn.withheld.update(self._untracked)
        if held or not turn.focus:
            return replace(turn, focus=None)
        if frame.target is None:
            return replace(
                turn,
                focus=replace(
                    turn.focus,
                    seen=bool(tracks.in_view[tracks.number == self._cycle.focused].any()),
                ),
            )
        number, rest = self._cycle.focused, turn.focus.target
        self._displacement = self.tracker.displacement(number, self._displacement, frame, settings)
        rest = replace(rest, covariance=rest.covariance - learned.swaying(settings))
        return replace(turn, focus=replace(turn.focus, target=rest).displaced(self._displacement))

    def _decision(
        self, turn: Turn, live: list[CameraChecks], settings: Settings
    ) -> Callable[[], str]:
        """Return what gives the state, which may need the search for a view."""
        if turn.picks:
            return lambda: PICK
        first = self._cameras.get(settings.cameras[0] if settings.cameras else "")
        if first not in live or (first and first.fault):
            return lambda: FAULT
        seeing = sum(bool(each.sound and each.sound.has_depth(settings.min_depth)) for each in live)
        impaired = seeing < max(len(settings.cameras), 1)
        return partial(state_without_picks, turn.steady, turn.plan, turn.waiting, impaired)

    def _search(self, frame: Frame, camera: CameraChecks, settings: Settings) -> None:
        with self._timed("detect"):
            least = self.model.least_find_for(settings)
            self._found = detect_upright(lambda rgb: self.model.detect(rgb, least), frame)
            camera.colour.update(frame)
        with self._timed("locate"):
            self._finds[camera] = locate(self._found, frame, settings)

    def _count_shoots(self, frame: Frame) -> int:
        threshold = self.model.threshold_for(self.settings)
        return len(detect_upright(lambda rgb: self.model.detect(rgb, threshold), frame))

    def _track(self, frame: Frame, settings: Settings, searched: bool, held: bool) -> Tracks:
        if not searched:
            # With other cameras at work, this one's depth must not remove their shoots.
            apart = held and self.settings.cameras
            return self.tracker.map.tracks if apart else self.tracker.coast(frame, settings)
        finds = self._finds[self._camera(frame)]
        if held:
            tracks = self.tracker.ignore()
        else:
            tracks = self.tracker.update(finds, frame, settings, self._cycle.pins())
        self._shoots, rows = self.model.published(self._found, tracks, settings)
        self.tracker.renumber_detections(rows)
        located = np.isin(rows, finds.detection)
        taken = np.isin(rows, finds.detection[:MAX_FINDS])
        self._untracked = {
            Reason.TOO_FAR: int(np.sum(~located)),
            Reason.UNREAD: int(np.sum(located & ~taken)),
            # Their tracks have been merged into others.
            Reason.DOUBLED: int(np.sum(taken) - np.sum(tracks.detection != UNSEEN)),
        }
        return tracks

    def _check(self, frame: Frame, camera: CameraChecks, settings: Settings) -> None:
        jump, cameras = camera.monitor.update(frame, settings), [*self._cameras.values()]
        if shift := jump and agreed_slip(camera, jump, cameras, self._now_ns, settings):
            self.tracker.follow(shift)
            self._cycle.follow(shift)

    def _checks(self, camera: CameraChecks, held: bool) -> Checks:
        motion, learned = camera.monitor.motion, self.tracker.disturbances
        scale, sway_m = learned.depth_scale, learned.sway_m
        return Checks(
            fault=camera.fault,
            residual_m=motion.residual_m,
            slips=motion.slips,
            depth_scale=scale.ratio if scale.is_measured else None,
            sway_speed=None if sway_m is None else sway_m * RADIANS_A_SECOND,
            held=held,
            setup=camera.monitor.setup.fit,
        )

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - started

    def _check_placement(self, frame: Frame) -> None:
        if (names := self.settings.cameras) and frame.source not in names:
            raise InputError(
                f"the frame's source is {frame.source!r}, but cameras is {list(names)}"
            )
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
