"""Which tracked shoots to offer, from which side and in what order, and which to look at again."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Bools, Ints, length
from tea_perception.core.errors import InputError
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.models.calibration import Calibration
from tea_perception.picking.approach import choose_approach
from tea_perception.picking.counts import Counts
from tea_perception.picking.cut import Cuts, place_cuts
from tea_perception.picking.cut_check import SETTLING_NS, check_cuts
from tea_perception.picking.ids import Ids
from tea_perception.picking.ledger import Ledger
from tea_perception.picking.looking.doubts import DOUBTFUL, Doubts, doubts_of
from tea_perception.picking.looking.scout import Scout
from tea_perception.picking.objections import objections
from tea_perception.picking.order import Route
from tea_perception.picking.picks import Candidate, Pick, no_view
from tea_perception.picking.stubs import on_anothers_stem
from tea_perception.picking.targets import candidates_of, picks_of
from tea_perception.settings import Settings
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.tracks import Tracks


@dataclass(frozen=True)
class Choice:
    picks: tuple[Pick, ...]
    candidates: Callable[[], tuple[Candidate, ...]]
    withheld: Counter[Reason]
    """Of the shoots that were seen within `pick_lifetime`."""
    plan: Callable[[], Pose | None]


class _Placed(NamedTuple):
    settings: Settings
    row_of: Ints
    """Each track's row in the cuts, or -1."""
    cuts: Cuts


class Chooser:
    """Reads the tracks, and keeps what it decides about them in a ledger of its own."""

    def __init__(self, calibration: Calibration, id_prefix: str = "") -> None:
        self._calibration, self._ids = calibration, Ids(id_prefix)
        self.reset()

    def reset(self) -> None:
        self._ledger, self._route, self._now_ns = Ledger.blank(np.empty(0, int)), Route(), 0
        self._scout, self._forgotten = Scout(), Counts()
        self._placed: _Placed | None = None
        self._ids.reset()

    @property
    def counts(self) -> Counts:
        return self._forgotten + Counts.of(self._ledger)

    def choose(
        self,
        tracks: Tracks,
        frame: Frame,
        settings: Settings,
        trusted: bool = True,
        searched: bool = True,
    ) -> Choice:
        """A frame checks cuts, and can be a look, only if it is `trusted` and was `searched`."""
        self._now_ns = frame.stamp_ns
        ledger = self._ledger_of(tracks)
        watching = trusted and frame.target is not None
        if watching and searched and len(missed := check_cuts(tracks, ledger, frame, settings)):
            self._defer(missed, settings)
        # In the camera's own frame, an earlier position means nothing.
        lifetime = settings.pick_lifetime if frame.target else 0.0
        recent = tracks.seen_within(lifetime, frame.stamp_ns) & ~ledger.picked
        rows = np.flatnonzero(recent)
        others = self._remembered(tracks, ~recent & bool(frame.target), frame, settings)
        count, every = len(rows), np.concatenate([rows, others])
        standing = tracks[every]
        cuts = self._cuts_of(standing, every, len(tracks), settings, searched)
        own = cuts[np.arange(count)]
        reasons = objections(tracks, ledger, rows, own, frame, settings)
        order = self._offer(tracks, rows, own, reasons, frame, settings)
        picks = picks_of(tracks, ledger, rows[order], own[order], self._ids)

        if len(others):
            more = cuts[np.arange(count, len(every))]
            why = objections(tracks, ledger, others, more, frame, settings)
            judged = ledger.approach[others].any(1)
            blocked = judged & (ledger.clearance[others] < settings.min_clearance)
            why[_offered(why) & blocked] = Reason.OBSTRUCTED
            why[_offered(why)] = Reason.OUT_OF_VIEW
            reasons = np.concatenate([reasons, why])

        def doubts() -> Doubts:
            return doubts_of(tracks, ledger, every, cuts, reasons, settings)

        if watching and searched:
            self._count_look(tracks, doubts, frame, settings)
        self._give_up(every, cuts, reasons, settings)
        return Choice(
            picks,
            partial(candidates_of, standing, ledger[every], cuts, reasons, self._ids),
            Counter(filter(None, reasons[:count])),
            self._scout.plan(doubts(), frame, settings) if watching else no_view,
        )

    def follow(self, shift: Pose) -> None:
        """Take in that the scene and its tracks have moved in the target frame."""
        self._placed = None
        self._scout.follow(shift)

    def doubt(self, since_ns: int) -> None:
        """Discard what was seen since the input went wrong."""
        self._scout.doubt(since_ns)

    def skip_view(self) -> None:
        self._scout.skip()

    def mark_picked(self, pick_id: str) -> None:
        ledger, row = self._ledger, self._row_of(pick_id)
        if not ledger.picked[row]:
            ledger.picked[row], ledger.reported_ns[row] = True, self._now_ns
            ledger.found_again[row] = ledger.looks[row] = 0
            self._scout.start_over()

    def mark_failed(self, pick_id: str, settings: Settings) -> None:
        self._defer(self._row_of(pick_id), settings)

    def pins(self) -> Pins:
        """Return the shoots that must not come back as new ones, with fresh attempts and looks."""
        ledger, picked = self._ledger, self._ledger.picked
        kept = ledger.answered | (ledger.looks > 0)
        return Pins(ledger.number[kept], ledger.number[picked], ledger.cut_from_bud[picked])

    def _ledger_of(self, tracks: Tracks) -> Ledger:
        old = self._ledger
        if np.array_equal(old.number, tracks.number):
            return old
        self._ids.meet(tracks.number)
        counted = np.flatnonzero(old.answered | old.given_up)
        if len(lost := counted[~np.isin(old.number[counted], tracks.number)]):
            self._forgotten += Counts.of(old[lost])
        self._ledger = old.following(tracks.number)
        return self._ledger

    def _cuts_of(
        self, tracks: Tracks, rows: Ints, total: int, settings: Settings, searched: bool
    ) -> Cuts:
        """`tracks` are those rows of all. Between searches they stay, and so do their cuts."""
        if not searched and self._placed and self._placed.settings == settings:
            known = self._placed.row_of[rows]
            if (known >= 0).all():
                return self._placed.cuts[known]
        row_of = np.full(total, -1)
        row_of[rows] = np.arange(len(rows))
        cuts = place_cuts(tracks, self._calibration, settings)
        self._placed = _Placed(settings, row_of, cuts)
        return cuts

    def _offer(
        self,
        tracks: Tracks,
        rows: Ints,
        cuts: Cuts,
        reasons: Reasons,
        frame: Frame,
        settings: Settings,
    ) -> Ints:
        """Return which of the rows to list, in order. The others that had no reason get one."""
        ledger, sure = self._ledger, np.flatnonzero(_offered(reasons))
        self._judge_approaches(rows[sure], cuts[sure], frame, settings)
        clearance, eye = ledger.clearance[rows], frame.output.pose.translation
        reasons[sure[clearance[sure] < settings.min_clearance]] = Reason.OBSTRUCTED
        own = np.flatnonzero(_offered(reasons))
        tips = tracks.places.keypoints[rows[own], 0]
        shared = on_anothers_stem(tips, cuts[own], ledger.offered[rows[own]])
        reasons[own[shared]], own = Reason.DOUBLED, own[~shared]
        own = own[
            self._route.order(tracks.number[rows[own]], cuts.position[own], clearance[own], eye)
        ]
        # This comes after the route, so that the picks return in the order that they had.
        if not frame.has_depth(settings.min_depth):
            reasons[sure] = Reason.BLIND
            return own[:0]
        listed = rows[own]
        ledger.offered[listed], ledger.grade[listed] = True, cuts.taken[own]
        ledger.cut_from_bud[listed] = cuts.position[own] - tracks.bud[listed]
        ledger.axis[listed] = cuts.axis[own]
        return own

    def _remembered(self, tracks: Tracks, among: Bools, frame: Frame, settings: Settings) -> Ints:
        """Return the shoots that are known to stand near the camera, and the cuts to be checked."""
        ledger = self._ledger
        near = length(tracks.bud - frame.output.pose.translation) < settings.max_depth
        standing = tracks.confirmed & ~tracks.gone & ~ledger.picked
        return np.flatnonzero(among & near & (standing | (ledger.picked & ~ledger.harvested)))

    def _count_look(
        self, tracks: Tracks, doubts: Callable[[], Doubts], frame: Frame, settings: Settings
    ) -> None:
        ledger = self._ledger
        settled = not (frame.stamp_ns - ledger.reported_ns[ledger.picked] <= SETTLING_NS).any()
        if settled and (pose := self._scout.look(frame, settings)):
            rows = self._scout.shown(doubts(), pose, frame.camera, settings)
            ledger.looks[rows] += 1
            ledger.look_from_bud[rows] = pose.translation - tracks.bud[rows]

    def _give_up(self, rows: Ints, cuts: Cuts, reasons: Reasons, settings: Settings) -> None:
        """No more views are spent on these. One that a later frame settles is still offered."""
        ledger = self._ledger
        spent = np.flatnonzero(ledger.looks[rows] >= settings.max_looks)
        reasons[spent[np.isin(reasons[spent], np.array(DOUBTFUL))]] = Reason.GIVEN_UP
        ledger.given_up[rows] = reasons == Reason.GIVEN_UP
        unlisted = ~ledger.offered[rows]
        ledger.grade[rows[unlisted]] = cuts.taken[unlisted]

    def _defer(self, rows: Ints, settings: Settings) -> None:
        ledger = self._ledger
        ledger.picked[rows] = ledger.harvested[rows] = False
        ledger.failures[rows] += 1
        ledger.given_up[rows] = ledger.failures[rows] >= settings.max_attempts
        ledger.deferred_until_ns[rows] = self._now_ns + round(settings.retry_delay * NS)
        ledger.looks[rows] = 0
        self._scout.replan()

    def _row_of(self, pick_id: str) -> Ints:
        if len(row := np.flatnonzero(self._ledger.number == self._ids.number_in(pick_id))):
            return row
        raise InputError(f"no shoot has the id {pick_id[:40]!r}: {self._ids.why_unknown(pick_id)}")

    def _judge_approaches(self, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings) -> None:
        """Hold every approach against this frame's depth, whether or not it shows the shoot."""
        ledger, pose = self._ledger, frame.output.pose
        direction, clearance = choose_approach(
            frame,
            pose.inverse().apply(cuts.position),
            cuts.axis @ pose.rotation,
            ledger.approach[rows] @ pose.rotation,
            settings,
        )
        # Where depth says too little, the last verdict stands. Without one, the way is not clear.
        judged = np.isfinite(clearance)
        turned = judged | ~ledger.approach[rows].any(1)
        ledger.approach[rows[turned]] = direction[turned] @ pose.rotation.T
        ledger.clearance[rows[judged]] = clearance[judged]


def _offered(reasons: Reasons) -> Bools:
    return ~reasons.astype(bool)
