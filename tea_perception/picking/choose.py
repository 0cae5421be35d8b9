"""Which tracked shoots to offer, from which side, and in what order."""

from collections import Counter

import numpy as np

from tea_perception.core.arrays import Floats, Ints, dot, length
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason
from tea_perception.frames.frame import NS, Frame
from tea_perception.locating.observations import UNSEEN
from tea_perception.picking.approach import choose_approach, square_to
from tea_perception.picking.cut import Cuts, place_cuts
from tea_perception.picking.ids import Ids
from tea_perception.picking.ledger import Ledger
from tea_perception.picking.objections import is_blind, objections
from tea_perception.picking.order import Route
from tea_perception.picking.picks import Pick
from tea_perception.settings import Settings
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.tracks import Tracks

_CLEARANCE_SMOOTHING = 0.3


class Chooser:
    """Reads the tracks, and keeps what it decides about them in a ledger of its own."""

    def __init__(self) -> None:
        self._ids = Ids()
        self.reset()

    def reset(self) -> None:
        self._tracks, self._now_ns = Tracks.empty(), 0
        self._ledger, self._route = Ledger.blank(self._tracks.number), Route()

    def choose(
        self, tracks: Tracks, frame: Frame, settings: Settings
    ) -> tuple[tuple[Pick, ...], Counter[Reason]]:
        """Return the picks in order, and how many shoots were withheld for each reason."""
        self._tracks, self._now_ns = tracks, frame.stamp_ns
        ledger = self._ledger = self._ledger.following(tracks.number)
        # In the camera's own frame, an earlier position means nothing.
        lifetime = settings.pick_lifetime if frame.target else 0.0
        rows = np.flatnonzero(tracks.seen_within(lifetime, frame.stamp_ns) & ~ledger.picked)
        cuts = place_cuts(tracks.shoot[rows], settings)
        offered, withheld = np.ones(len(rows), bool), Counter[Reason]()
        for reason, applies in objections(tracks, ledger, rows, cuts, frame, settings).items():
            withheld[reason] = int(np.count_nonzero(offered & applies))
            offered &= ~applies
        rows, cuts = rows[offered], cuts[offered]

        self._judge_approaches(rows, cuts, frame, settings)
        eye = frame.output.pose.translation
        order = self._route.order(tracks.number[rows], cuts.position, ledger.clearance[rows], eye)
        # This comes after the route, so that the picks return in the order that they had.
        if is_blind(tracks, frame, settings):
            withheld[Reason.BLIND] = len(rows)
            return (), withheld
        return self._picks(rows[order], cuts[order]), withheld

    def mark_picked(self, pick_id: str) -> None:
        self._ledger.picked[self._row_of(pick_id)] = True

    def mark_failed(self, pick_id: str, settings: Settings) -> None:
        row = self._row_of(pick_id)
        self._ledger.failures[row] += 1
        self._ledger.deferred_until_ns[row] = self._now_ns + round(settings.retry_delay * NS)

    def pins(self, settings: Settings) -> Pins:
        """Return the stubs and the hopeless shoots, which must not come back as new ones."""
        ledger, stub_from_bud = self._ledger, np.empty((0, 3))
        if ledger.picked.any():
            shoots = self._tracks.shoot[ledger.picked]
            stub_from_bud = place_cuts(shoots, settings).position - shoots.bud
        finished = ledger.picked | (ledger.failures >= settings.max_attempts)
        return Pins(ledger.number[finished], ledger.number[ledger.picked], stub_from_bud)

    def _row_of(self, pick_id: str) -> Ints:
        if len(row := np.flatnonzero(self._ledger.number == self._ids.number_in(pick_id))):
            return row
        raise InputError(f"no shoot has the id {pick_id[:40]!r}; it may be from before a reset")

    def _judge_approaches(self, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings) -> None:
        """Look again at the shoots that this frame shows, and at any never judged."""
        ledger = self._ledger
        first = length(ledger.approach[rows]) == 0
        due = first | (self._tracks.seen_ns[rows] == frame.stamp_ns)
        rows, pose = rows[due], frame.output.pose
        direction, free = choose_approach(
            frame,
            pose.inverse().apply(cuts.position[due]),
            cuts.axis[due] @ pose.rotation,
            ledger.approach[rows] @ pose.rotation,
            settings,
        )
        ledger.approach[rows] = direction @ pose.rotation.T
        share: Floats = np.where(first[due], 1, _CLEARANCE_SMOOTHING)
        ledger.clearance[rows] += (free - ledger.clearance[rows]) * share

    def _picks(self, rows: Ints, cuts: Cuts) -> tuple[Pick, ...]:
        tracks, ledger, shoots = self._tracks, self._ledger, self._tracks.shoot[rows]
        whole, approach = shoots.grade, square_to(ledger.approach[rows], cuts.axis)
        length_m = dot(shoots.keypoints[:, 0] - cuts.position, cuts.axis)
        detections = shoots.detection.tolist()
        return tuple(
            Pick(
                id=self._ids.of(tracks.number.item(row)),
                grade=GRADES[cuts.taken.item(n)],
                seen=GRADES[whole.item(n)],
                score=shoots.score.item(n),
                position=cuts.position[n],
                axis=cuts.axis[n],
                covariance=cuts.covariance[n],
                approach=approach[n],
                clearance=ledger.clearance.item(row),
                length=length_m.item(n),
                radius=shoots.radius.item(n),
                seen_ns=tracks.seen_ns.item(row),
                detection=None if detections[n] == UNSEEN else detections[n],
            )
            for n, row in enumerate(rows.tolist())
        )
