"""Which tracked shoots to offer, from which side, and in what order."""

from collections import Counter

import numpy as np

from tea_perception.core.arrays import Ints, dot
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason
from tea_perception.frames.frame import NS, Frame
from tea_perception.models.calibration import Calibration
from tea_perception.picking.approach import choose_approach, square_to
from tea_perception.picking.cut import Cuts, place_cuts
from tea_perception.picking.ids import Ids
from tea_perception.picking.ledger import Ledger
from tea_perception.picking.objections import objections
from tea_perception.picking.order import Route
from tea_perception.picking.picks import Pick
from tea_perception.settings import Settings
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.tracks import UNSEEN, Tracks


class Chooser:
    """Reads the tracks, and keeps what it decides about them in a ledger of its own."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration, self._ids = calibration, Ids()
        self.reset()

    def reset(self) -> None:
        self._ledger, self._route, self._now_ns = Ledger.blank(np.empty(0, int)), Route(), 0
        self._ids.reset()

    def choose(
        self, tracks: Tracks, frame: Frame, settings: Settings
    ) -> tuple[tuple[Pick, ...], Counter[Reason]]:
        """Return the picks in order, and how many shoots were withheld for each reason."""
        self._now_ns = frame.stamp_ns
        self._ids.meet(tracks.number)
        ledger = self._ledger = self._ledger.following(tracks.number)
        # In the camera's own frame, an earlier position means nothing.
        lifetime = settings.pick_lifetime if frame.target else 0.0
        rows = np.flatnonzero(tracks.seen_within(lifetime, frame.stamp_ns) & ~ledger.picked)
        cuts = place_cuts(tracks[rows], self._calibration, settings)
        offered, withheld = np.ones(len(rows), bool), Counter[Reason]()
        for reason, applies in objections(tracks, ledger, rows, cuts, frame, settings).items():
            withheld[reason] = int(np.count_nonzero(offered & applies))
            offered &= ~applies
        rows, cuts = rows[offered], cuts[offered]

        self._judge_approaches(rows, cuts, frame, settings)
        clear = ledger.clearance[rows] >= settings.min_clearance
        blind = not frame.has_depth(settings.min_depth)
        withheld[Reason.OBSTRUCTED] = 0 if blind else int(np.count_nonzero(~clear))
        rows, cuts = rows[clear], cuts[clear]
        eye = frame.output.pose.translation
        order = self._route.order(tracks.number[rows], cuts.position, ledger.clearance[rows], eye)
        # This comes after the route, so that the picks return in the order that they had.
        if blind:
            withheld[Reason.BLIND] = len(clear)
            return (), withheld
        ledger.offered[rows], ledger.cut_from_bud[rows] = True, cuts.position - tracks.bud[rows]
        return self._picks(tracks, rows[order], cuts[order]), withheld

    def mark_picked(self, pick_id: str) -> None:
        self._ledger.picked[self._row_of(pick_id)] = True

    def mark_failed(self, pick_id: str, settings: Settings) -> None:
        row = self._row_of(pick_id)
        self._ledger.failures[row] += 1
        self._ledger.deferred_until_ns[row] = self._now_ns + round(settings.retry_delay * NS)

    def pins(self) -> Pins:
        """Return the stubs and the failed shoots, which must not come back as new ones."""
        ledger, picked = self._ledger, self._ledger.picked
        return Pins(
            ledger.number[ledger.answered], ledger.number[picked], ledger.cut_from_bud[picked]
        )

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

    def _picks(self, tracks: Tracks, rows: Ints, cuts: Cuts) -> tuple[Pick, ...]:
        ledger = self._ledger
        approach = square_to(ledger.approach[rows], cuts.axis)
        length_m = dot(tracks.places.keypoints[rows, 0] - cuts.position, cuts.axis)
        detections = tracks.detection[rows].tolist()
        return tuple(
            Pick(
                id=self._ids.of(tracks.number.item(row)),
                grade=GRADES[cuts.taken.item(n)],
                seen=GRADES[cuts.whole.item(n)],
                score=cuts.chance.item(n),
                position=cuts.position[n],
                axis=cuts.axis[n],
                covariance=cuts.covariance[n],
                approach=approach[n],
                clearance=ledger.clearance.item(row),
                length=length_m.item(n),
                radius=tracks.evidence.radius_m.item(row),
                seen_ns=tracks.seen_ns.item(row),
                detection=None if detections[n] == UNSEEN else detections[n],
            )
            for n, row in enumerate(rows.tolist())
        )
