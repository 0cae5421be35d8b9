"""One turn of the picking cycle a frame: check the cuts, offer the next, and say where to look."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tea_perception.core.arrays import Floats, Ints, length
from tea_perception.core.errors import InputError
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.cutting.cutter import Cutter
from tea_perception.cycle.counts import Counts
from tea_perception.cycle.cut_check import SETTLING_NS, check_cuts
from tea_perception.cycle.doubts import DOUBTFUL, doubt_of, doubts_of
from tea_perception.cycle.focus import Focus
from tea_perception.cycle.ledger import Ledger
from tea_perception.cycle.outbox import Outbox
from tea_perception.cycle.reports import GIVEN_UP, MISSED, new_reports
from tea_perception.cycle.scout import Scout, no_view
from tea_perception.cycle.setup_turns import SetupTurns
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.models.calibration import Calibration
from tea_perception.picking.arms import Arms
from tea_perception.picking.ids import Ids
from tea_perception.picking.offer import offer
from tea_perception.picking.order import Route
from tea_perception.picking.progress import Progress
from tea_perception.picking.spent import SpentStems, Stems
from tea_perception.picking.targets import (
    Candidate,
    Pick,
    Target,
    candidates_of,
    described,
    picks_of,
)
from tea_perception.settings import Settings
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.tracks import UNSEEN, Tracks

_WAITING = np.array([Reason.DEFERRED, Reason.SETTLING, Reason.NEAR_ARM])
NO_FOCUS = -1


@dataclass(frozen=True)
class Turn:
    picks: tuple[Pick, ...] = ()
    candidates: Callable[[], tuple[Candidate, ...]] = tuple
    withheld: Counter[Reason] = field(default_factory=Counter)
    """Of the shoots that were seen within `pick_lifetime`."""
    plan: Callable[[], Pose | None] = no_view
    steady: bool = False
    """Whether the camera has halted and looked."""
    waiting: bool = False
    """Whether time alone may bring a pick."""
    focus: Focus | None = None


class Cycle:
    """Reads the tracks, and keeps what becomes of them in a table of its own."""

    def __init__(
        self, calibration: Calibration, id_prefix: str = "", ledger: Ledger | None = None
    ) -> None:
        self._cutter, self.ids, self.outbox = Cutter(calibration), Ids(id_prefix), Outbox(ledger)
        self.reset()

    def reset(self) -> None:
        """Forget all but what the ledger holds."""
        stored = self.outbox.stored()
        self._progress, self._route, self._now_ns = Progress.blank(np.empty(0, int)), Route(), 0
        self.scout, self._forgotten = Scout(), Counts.of_reports(stored)
        self._arms, self._setup, self._spent = Arms(), SetupTurns(), SpentStems()
        if spent := [report for report in stored if report.outcome != MISSED]:
            columns = zip(*((r.tip, r.position, r.outcome != GIVEN_UP) for r in spent), strict=True)
            self._spent.add(Stems.of(*map(np.array, columns)))
        self._tracks: Tracks | None = None
        """Those of the last turn, whose rows are those of `_progress`."""
        self._turns, self.focused = 0, NO_FOCUS
        self.ids.reset()

    @property
    def counts(self) -> Counts:
        return self._forgotten + Counts.of(self._progress)

    def turn(
        self, tracks: Tracks, unsteady: Floats, frame: Frame, settings: Settings, searched: bool
    ) -> Turn:
        """Only a frame that was `searched` checks cuts, and can be a look.

        Of several cameras, only the first looks, and is given views.
        """
        self._now_ns, fixed = frame.stamp_ns, frame.target is not None
        steered = fixed and (not settings.cameras or frame.source == settings.cameras[0])
        self._turns += 1
        self._follow_tracks(tracks, fixed)
        if steered and searched:
            self.scout.watch(frame)
            if self._is_setting_up(settings):
                self._setup.watch(frame, settings)
        if (
            fixed
            and searched
            and len(missed := check_cuts(tracks, self._progress, frame, settings))
        ):
            self._defer(missed, settings)
        rows, ready = self._of_concern(tracks, frame, settings), not self._is_setting_up(settings)
        tracks, progress = tracks[rows], self._progress[rows]
        cuts, moving = self._cutter(tracks, unsteady, settings), self.scout.is_moving(self._now_ns)
        spent = self._spent.near(frame.output.pose.translation, 2 * settings.max_depth)
        listed, reasons, recent = offer(
            tracks, cuts, progress, spent, self._route, self._arms, frame, settings, moving, ready
        )
        reasons[progress.harvested] = Reason.GONE

        doubts = partial(doubts_of, tracks, progress, cuts, reasons, settings)
        settled = not (self._now_ns - progress.reported_ns[progress.picked] <= SETTLING_NS).any()
        looking = steered and searched and settled and ready and self.focused == NO_FOCUS
        if looking and (pose := self.scout.look(settings)):
            shown = self.scout.shown(doubts(), pose, frame.camera, settings)
            progress.looks[shown] += 1
            progress.look_from_bud[shown] = pose.translation - tracks.bud[shown]
        _give_up(progress, cuts, reasons, settings)
        self._progress[rows] = progress
        self._report(settings)
        withheld = Counter(filter(None, reasons[recent]))
        withheld[Reason.STUB] += int(np.sum(progress.picked & (tracks.detection != UNSEEN)))
        plan = self.scout.plan(doubts(), frame, settings) if steered else self.scout.last_plan()
        steady = (
            self.scout.has_looked(settings) if fixed else self._turns >= settings.confirm_frames
        )
        if not ready:
            view = self._setup.view
            plan, steady = lambda: view, view is not None
        focus, own = None, np.flatnonzero((tracks.number == self.focused) & ~tracks.gone)
        if len(own) and not progress.picked[own]:
            (fields,) = described(tracks, progress, own, cuts[own], self.ids)
            search = self.scout.plan_for(doubt_of(tracks, own), frame, settings)
            focus = Focus(Target(**fields), search if steered else no_view)
        return Turn(
            picks_of(tracks, progress, listed, cuts[listed], self.ids, settings.arms),
            partial(candidates_of, tracks, progress, cuts, reasons, self.ids),
            withheld,
            plan,
            steady or self.focused != NO_FOCUS,
            bool(np.isin(reasons, _WAITING).any()),
            focus,
        )

    def focus(self, pick_id: str) -> None:
        """An id that is refused ends the focus too, so that no arm follows the shoot before."""
        self._end_focus()
        if pick_id.strip():
            self.focused = int(self._progress.number[self._row_of(pick_id)[0]])

    def skip_view(self, settings: Settings) -> None:
        if not self._is_setting_up(settings):
            self.scout.skip()
        elif self._setup.view:
            self._setup.skip()

    def mark_picked(self, pick_id: str, settings: Settings) -> None:
        progress, row = self._progress, self._row_of(pick_id)
        if not progress.reported[row]:
            progress.reported[row] = True
            progress.picked[row], progress.reported_ns[row] = True, self._now_ns
            progress.found_again[row] = progress.looks[row] = progress.suspect[row] = 0
            self.scout.start_over()
        self._answer(row, settings)

    def mark_failed(self, pick_id: str, settings: Settings) -> None:
        """It may correct a report of `picked`, until the camera has seen the shoot gone."""
        progress, row = self._progress, self._row_of(pick_id)
        if not progress.reported[row] or (progress.picked[row] and not progress.harvested[row]):
            progress.reported[row] = True
            self._defer(row, settings)
        self._answer(row, settings)

    def follow(self, shift: Pose) -> None:
        """Move what is remembered with the scene, which has moved in the target frame."""
        self.scout.follow(shift)
        self._spent.move(shift)
        self.outbox.follow(shift)

    def pins(self) -> Pins:
        """Return the shoots that must not come back as new ones, with fresh attempts and looks."""
        progress = self._progress
        held = progress.answered | (progress.number == self.focused)
        marks = (
            held | (progress.looks > 0),
            held | progress.offered,
            progress.picked,
        )
        return Pins(*(progress.number[marked] for marked in marks))

    def _is_setting_up(self, settings: Settings) -> bool:
        return settings.setup_turns and not self._setup.done

    def _end_focus(self) -> None:
        if self.focused != NO_FOCUS:
            self.focused = NO_FOCUS
            self.scout.recount()

    def _answer(self, row: Ints, settings: Settings) -> None:
        if self.focused in self._progress.number[row]:
            self._end_focus()
        self._report(settings)

    def _report(self, settings: Settings) -> None:
        if self._tracks is not None:
            tables = self._tracks, self._progress
            self.outbox.add(new_reports(*tables, self.ids, settings.arms, self._now_ns))
        self.outbox.save()

    def _follow_tracks(self, tracks: Tracks, fixed: bool) -> None:
        old = self._progress
        if not np.array_equal(old.number, tracks.number):
            self.ids.meet(tracks.number)
            counted = np.flatnonzero(old.answered | old.given_up)
            if len(lost := counted[~np.isin(old.number[counted], tracks.number)]):
                self._forgotten += Counts.of(old[lost])
                lost = lost[old.picked[lost] | (old.given_up[lost] & old.answered[lost])]
                if fixed and self._tracks and len(lost):
                    tip, bud = self._tracks.estimate.keypoints[lost, 0], self._tracks.bud[lost]
                    self._spent.add(Stems.of(tip, bud + old.cut_from_bud[lost], old.picked[lost]))
            self._progress = old.following(tracks.number)
        self._tracks = tracks

    def _of_concern(self, tracks: Tracks, frame: Frame, settings: Settings) -> Ints:
        """Return the shoots just seen, and near the camera those that stand or were answered for.

        A faint find that is neither published nor read as a shoot concerns nobody.
        """
        is_shoot = tracks.is_read & ~tracks.rejected
        recent = tracks.seen_within(settings.pick_lifetime if frame.target else 0, frame.stamp_ns)
        near = length(tracks.bud - frame.output.pose.translation) < settings.max_depth
        standing = is_shoot & tracks.confirmed & ~tracks.gone & bool(frame.target)
        remembered = near & (standing | self._progress.answered) | (tracks.number == self.focused)
        return np.flatnonzero(remembered | (recent & is_shoot) | (tracks.detection != UNSEEN))

    def _defer(self, rows: Ints, settings: Settings) -> None:
        progress = self._progress
        progress.picked[rows] = progress.harvested[rows] = False
        progress.failures[rows] += 1
        progress.failed_arms[rows] |= 1 << progress.arm[rows].clip(min=0)
        progress.given_up[rows] = progress.failures[rows] >= settings.max_attempts
        progress.deferred_until_ns[rows] = self._now_ns + round(settings.retry_delay * NS)
        progress.looks[rows] = 0
        self.scout.replan()

    def _row_of(self, pick_id: str) -> Ints:
        if len(row := np.flatnonzero(self._progress.number == self.ids.number_in(pick_id))):
            return row
        raise InputError(f"no shoot has the id {pick_id[:40]!r}: {self.ids.why_unknown(pick_id)}")


def _give_up(progress: Progress, cuts: Cuts, reasons: Reasons, settings: Settings) -> None:
    """No more views are spent on these. One that a later frame settles is still offered."""
    spent = np.flatnonzero(progress.looks >= settings.max_looks)
    reasons[spent[np.isin(reasons[spent], np.array(DOUBTFUL))]] = Reason.GIVEN_UP
    # A shoot that is out of attempts stays so, whatever other reason comes first. One that was
    # given up under an earlier track has been counted already.
    progress.given_up[:] = (progress.failures >= settings.max_attempts) & ~progress.picked
    progress.given_up[spent] |= reasons[spent] == Reason.GIVEN_UP
    progress.grade[~progress.offered] = cuts.taken[~progress.offered]
