"""The rules by which a tracked shoot is withheld."""

from tea_perception.core.arrays import Bools, Ints
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason
from tea_perception.frames.frame import Frame
from tea_perception.picking.cut import Cuts
from tea_perception.picking.doubles import doubled
from tea_perception.picking.ledger import Ledger
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks


def objections(
    tracks: Tracks, ledger: Ledger, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings
) -> dict[Reason, Bools]:
    """Return to which of the rows each reason applies. A shoot is counted under its first."""
    position = cuts.position
    if frame.reach:
        position = (frame.reach.pose @ frame.output.pose.inverse()).apply(position)
    inside = (position >= settings.reach_min) & (position <= settings.reach_max)
    least_leaves = GRADES.index(settings.pick_standard or GRADES[0])
    unsure = cuts.chance < settings.min_good_cut
    return {
        Reason.UNCONFIRMED: ~tracks.confirmed[rows] | tracks.doubted[rows],
        Reason.GONE: tracks.gone[rows],
        Reason.DOUBLED: doubled(tracks, ledger, rows, cuts.whole),
        Reason.GIVEN_UP: ledger.failures[rows] >= settings.max_attempts,
        Reason.DEFERRED: ledger.deferred_until_ns[rows] > frame.stamp_ns,
        Reason.BELOW_STANDARD: cuts.whole < least_leaves,
        Reason.OUT_OF_REACH: inside.sum(1) < 3,
        Reason.NO_DEPTH: unsure & (tracks.evidence.has_depth[rows] == 0),
        Reason.UNCERTAIN: unsure,
    }
