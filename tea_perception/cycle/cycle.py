"""One turn of the picking cycle a frame: check the cuts, offer the next, and say where to look."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tea_perception.core.arrays import Floats, Ints, length
from tea_perception.core.errors import InputError
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.cutting.cutter import Cutter
from tea_perception.cycle.counts import Counts
from tea_perception.cycle.cut_check import SETTLING_NS, check_cuts
from tea_perception.cycle.doubts import DOUBTFUL, doubts_of
from tea_perception.cycle.scout import Scout, no_view
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.models.calibration import Calibration
from tea_perception.picking.ids import Ids
from tea_perception.picking.ledger import Ledger
from tea_perception.picking.offer import offer
from tea_perception.picking.order import Route
from tea_perception.picking.spent import SpentStems, Stems
from tea_perception.picking.targets import Candidate, Pick, candidates_of, picks_of
from tea_perception.settings import Settings
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.tracks import UNSEEN, Tracks


@dataclass(frozen=True)
class Turn:
    picks: tuple[Pick, ...]
    candidates: Callable[[], tuple[Candidate, ...]]
    withheld: Counter[Reason]
    """Of the shoots that were seen within `pick_lifetime`."""
    plan: Callable[[], Pose | None]


class Cycle:
    """Reads the tracks, and keeps what becomes of them in a ledger of its own."""

    def __init__(self, calibration: Calibration, id_prefix: str = "") -> None:
        self._cutter, self._ids = Cutter(calibration), Ids(id_prefix)
        self.reset()

    def reset(self) -> None:
        self._ledger, self._route, self._now_ns = Ledger.blank(np.empty(0, int)), Route(), 0
        self.scout, self._forgotten = Scout(), Counts()
        self._spent = SpentStems()
        self._tracks: Tracks | None = None
        """Those of the last turn, whose rows are the ledger's."""
        self._ids.reset()

    @property
    def counts(self) -> Counts:
        return self._forgotten + Counts.of(self._ledger)

    def turn(
        self, tracks: Tracks, unsteady: Floats, frame: Frame, settings: Settings, searched: bool
    ) -> Turn:
        """Only a frame that was `searched` checks cuts, and can be a look."""
        self._now_ns, fixed = frame.stamp_ns, frame.target is not None
        self._follow_tracks(tracks, fixed)
        if fixed and searched:
            self.scout.watch(frame)
            if len(missed := check_cuts(tracks, self._ledger, frame, settings)):
                self._defer(missed, settings)
        rows = self._of_concern(tracks, frame, settings)
        tracks, ledger = tracks[rows], self._ledger[rows]
        cuts, moving = self._cutter(tracks, unsteady, settings), self.scout.is_moving(self._now_ns)
        spent = self._spent.near(frame.output.pose.translation, 2 * settings.max_depth)
        listed, reasons, recent = offer(
            tracks, cuts, ledger, spent, self._route, frame, settings, moving
        )
        reasons[ledger.harvested] = Reason.GONE

        doubts = partial(doubts_of, tracks, ledger, cuts, reasons, settings)
        settled = not (self._now_ns - ledger.reported_ns[ledger.picked] <= SETTLING_NS).any()
        if fixed and searched and settled and (pose := self.scout.look(settings)):
            shown = self.scout.shown(doubts(), pose, frame.camera, settings)
            ledger.looks[shown] += 1
            ledger.look_from_bud[shown] = pose.translation - tracks.bud[shown]
        _give_up(ledger, cuts, reasons, settings)
        self._ledger[rows] = ledger
        withheld = Counter(filter(None, reasons[recent]))
        withheld[Reason.STUB] += int(np.sum(ledger.picked & (tracks.detection != UNSEEN)))
        return Turn(
            picks_of(tracks, ledger, listed, cuts[listed], self._ids),
            partial(candidates_of, tracks, ledger, cuts, reasons, self._ids),
            withheld,
            self.scout.plan(doubts(), frame, settings) if fixed else no_view,
        )

    def mark_picked(self, pick_id: str) -> None:
        ledger, row = self._ledger, self._row_of(pick_id)
        if not ledger.reported[row]:
            ledger.reported[row] = True
            ledger.picked[row], ledger.reported_ns[row] = True, self._now_ns
            ledger.found_again[row] = ledger.looks[row] = ledger.suspect[row] = 0
            self.scout.start_over()

    def mark_failed(self, pick_id: str, settings: Settings) -> None:
        """It may correct a report of `picked`, until the camera has seen the shoot gone."""
        ledger, row = self._ledger, self._row_of(pick_id)
        if not ledger.reported[row] or (ledger.picked[row] and not ledger.harvested[row]):
            ledger.reported[row] = True
            self._defer(row, settings)

    def follow(self, shift: Pose) -> None:
        """Move what is remembered with the scene, which has moved in the target frame."""
        self.scout.follow(shift)
        self._spent.move(shift)

    def pins(self) -> Pins:
        """Return the shoots that must not come back as new ones, with fresh attempts and looks."""
        ledger = self._ledger
        marks = (
            ledger.answered | (ledger.looks > 0),
            ledger.offered | ledger.answered,
            ledger.picked,
        )
        return Pins(*(ledger.number[marked] for marked in marks))

    def _follow_tracks(self, tracks: Tracks, fixed: bool) -> None:
        old = self._ledger
        if not np.array_equal(old.number, tracks.number):
            self._ids.meet(tracks.number)
            counted = np.flatnonzero(old.answered | old.given_up)
            if len(lost := counted[~np.isin(old.number[counted], tracks.number)]):
                self._forgotten += Counts.of(old[lost])
                lost = lost[old.picked[lost] | (old.given_up[lost] & old.answered[lost])]
                if fixed and self._tracks and len(lost):
                    tip, bud = self._tracks.estimate.keypoints[lost, 0], self._tracks.bud[lost]
                    self._spent.add(Stems.of(tip, bud + old.cut_from_bud[lost], old.picked[lost]))
            self._ledger = old.following(tracks.number)
        self._tracks = tracks

    def _of_concern(self, tracks: Tracks, frame: Frame, settings: Settings) -> Ints:
        """Return the shoots just seen, and near the camera those that stand or were answered for.

        A faint find that is neither published nor read as a shoot concerns nobody.
        """
        is_shoot = tracks.is_read & ~tracks.rejected
        recent = tracks.seen_within(settings.pick_lifetime if frame.target else 0, frame.stamp_ns)
        near = length(tracks.bud - frame.output.pose.translation) < settings.max_depth
        standing = is_shoot & tracks.confirmed & ~tracks.gone & bool(frame.target)
        remembered = near & (standing | self._ledger.answered)
        return np.flatnonzero(remembered | (recent & is_shoot) | (tracks.detection != UNSEEN))

    def _defer(self, rows: Ints, settings: Settings) -> None:
        ledger = self._ledger
        ledger.picked[rows] = ledger.harvested[rows] = False
        ledger.failures[rows] += 1
        ledger.given_up[rows] = ledger.failures[rows] >= settings.max_attempts
        ledger.deferred_until_ns[rows] = self._now_ns + round(settings.retry_delay * NS)
        ledger.looks[rows] = 0
        self.scout.replan()

    def _row_of(self, pick_id: str) -> Ints:
        if len(row := np.flatnonzero(self._ledger.number == self._ids.number_in(pick_id))):
            return row
        raise InputError(f"no shoot has the id {pick_id[:40]!r}: {self._ids.why_unknown(pick_id)}")


def _give_up(ledger: Ledger, cuts: Cuts, reasons: Reasons, settings: Settings) -> None:
    """No more views are spent on these. One that a later frame settles is still offered."""
    spent = np.flatnonzero(ledger.looks >= settings.max_looks)
    reasons[spent[np.isin(reasons[spent], np.array(DOUBTFUL))]] = Reason.GIVEN_UP
    # A shoot that is out of attempts stays so, whatever other reason comes first. One that was
    # given up under an earlier track has been counted already.
    ledger.given_up[:] = (ledger.failures >= settings.max_attempts) & ~ledger.picked
    ledger.given_up[spent] |= reasons[spent] == Reason.GIVEN_UP
    ledger.grade[~ledger.offered] = cuts.taken[~ledger.offered]
