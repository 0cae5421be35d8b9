"""Which of the cuts to list, from which side and in what order."""

from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Bools, Ints
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.frames.frame import Frame
from tea_perception.picking.approach import choose_approach
from tea_perception.picking.cover import cover_of
from tea_perception.picking.ledger import Ledger
from tea_perception.picking.objections import objections
from tea_perception.picking.order import Route
from tea_perception.picking.spent import Stems
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks


class Offer(NamedTuple):
    listed: Ints
    """Rows, in picking order."""
    reasons: Reasons
    recent: Bools
    """Which were seen within `pick_lifetime`."""


def offer(
    tracks: Tracks,
    cuts: Cuts,
    ledger: Ledger,
    spent: Stems,
    route: Route,
    frame: Frame,
    settings: Settings,
    moving: bool,
) -> Offer:
    """The three tables have the same rows. The approaches and listings are noted in the ledger."""
    # In the camera's own frame, an earlier position means nothing.
    lifetime = settings.pick_lifetime if frame.target else 0.0
    recent = tracks.seen_within(lifetime, frame.stamp_ns) & ~ledger.picked
    reasons = objections(tracks, ledger, spent, cuts, frame, settings, moving)
    free = ~reasons.astype(bool)
    sure = np.flatnonzero(free & recent)
    _judge_approaches(ledger, sure, cuts[sure], frame, settings)
    cover = cover_of(frame, frame.output.pose.inverse().apply(cuts.position[sure]))
    ledger.clearance[sure[cover.covered]] = 0
    reasons[free & ~recent] = Reason.OUT_OF_VIEW
    blocked = ledger.approach.any(1) & (ledger.clearance < settings.min_clearance)
    blocked[sure[cover.covered]] = True
    reasons[free & blocked] = Reason.OBSTRUCTED
    rows, eye = sure[~blocked[sure]], frame.output.pose.translation
    rows = rows[route.order(tracks.number[rows], cuts.position[rows], ledger.clearance[rows], eye)]
    # This comes after the route, so that the picks return in the order that they had.
    blind = sure[cover.unmeasured] if frame.has_depth(settings.min_depth) else sure
    reasons[blind], rows = Reason.BLIND, rows[~np.isin(rows, blind)]
    ledger.offered[rows], ledger.grade[rows] = True, cuts.taken[rows]
    ledger.reported[rows] = False
    ledger.cut_from_bud[rows] = cuts.position[rows] - tracks.bud[rows]
    return Offer(rows, reasons, recent)


def _judge_approaches(
    ledger: Ledger, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings
) -> None:
    """Hold every approach against this frame's depth, whether or not it shows the shoot."""
    pose = frame.output.pose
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
