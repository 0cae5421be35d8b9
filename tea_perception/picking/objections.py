"""The rules by which a tracked shoot is withheld."""

import numpy as np

from tea_perception.core.arrays import Ints
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.frames.frame import Frame
from tea_perception.picking.cut import Cuts
from tea_perception.picking.doubles import doubled
from tea_perception.picking.ledger import Ledger
from tea_perception.picking.patience import worth_waiting
from tea_perception.picking.stubs import on_stub
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks


def objections(
    tracks: Tracks, ledger: Ledger, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings
) -> Reasons:
    """Return the first reason that applies to each of the rows."""
    position = cuts.position
    if frame.reach:
        position = (frame.reach.pose @ frame.output.pose.inverse()).apply(position)
    outside = ((position < settings.reach_min) | (position > settings.reach_max)).any(1)
    least_leaves = GRADES.index(settings.pick_standard or GRADES[0])
    natural = bool(settings.pick_standard) and not settings.trim
    # The chance already holds that the shoot is long enough, but not that it is no longer.
    unsure = np.minimum(cuts.chance, cuts.suits if natural else 1) < settings.min_good_cut
    waiting = worth_waiting(tracks, rows, cuts.chance, settings.min_good_cut, frame.stamp_ns)
    picked = ledger.picked[rows]
    rules = {
        Reason.UNCONFIRMED: (~tracks.confirmed[rows] | tracks.doubted[rows]) & ~picked,
        Reason.GONE: tracks.gone[rows] & ~picked,
        Reason.OUT_OF_REACH: outside,
        Reason.UNCHECKED: picked,
        Reason.DOUBLED: doubled(tracks, ledger, rows, cuts.whole),
        Reason.STUB: on_stub(tracks, ledger, cuts.position),
        Reason.GIVEN_UP: ledger.failures[rows] >= settings.max_attempts,
        Reason.DEFERRED: ledger.deferred_until_ns[rows] > frame.stamp_ns,
        Reason.BELOW_STANDARD: cuts.whole < least_leaves,
        Reason.ABOVE_STANDARD: natural & (cuts.whole > least_leaves),
        Reason.NO_DEPTH: unsure & (tracks.evidence.has_depth[rows] == 0),
        Reason.UNCERTAIN: unsure,
        Reason.SETTLING: waiting & ~ledger.offered[rows],
    }
    reasons = np.full(len(rows), None)
    for reason, applies in reversed(rules.items()):
        reasons[applies] = reason
    return reasons
