"""The rules by which a tracked shoot is withheld, whatever the present image shows."""

import numpy as np
from scipy.special import expit, logit

from tea_perception.core.arrays import Bools, unit
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.frames.frame import Frame
from tea_perception.picking.arms import in_reach
from tea_perception.picking.progress import Progress
from tea_perception.picking.same_stem import NO_RIVAL, rivals
from tea_perception.picking.spent import Stems
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks

PATIENCE = 0.6
"""The log odds over `min_good_cut` that a shoot needs while more views of it are to come."""
_OF_NO_STEM = np.array([Reason.UNREAD, Reason.NO_SHOOT, Reason.GONE, Reason.UNCHECKED])


def objections(
    tracks: Tracks,
    progress: Progress,
    spent: Stems,
    cuts: Cuts,
    frame: Frame,
    settings: Settings,
    moving: bool,
) -> Reasons:
    """Return the first reason that applies to each shoot. The three tables have the same rows."""
    outside = ~in_reach(cuts.position, frame, settings).any(1)
    least_leaves = GRADES.index(settings.pick_standard or GRADES[0])
    natural = bool(settings.pick_standard) and not settings.trim
    # The chance already holds that the shoot is long enough, but not that it is no longer.
    unsure = np.minimum(cuts.chance, cuts.suits if natural else 1) < settings.min_good_cut
    picked = progress.picked
    rules = {
        Reason.UNREAD: ~tracks.is_read & ~picked,
        Reason.NO_SHOOT: tracks.rejected & ~picked,
        Reason.UNCONFIRMED: (~tracks.confirmed | tracks.doubted) & ~picked,
        Reason.GONE: tracks.gone & ~picked,
        Reason.OUT_OF_REACH: outside,
        Reason.UNCHECKED: picked,
        Reason.GIVEN_UP: progress.failures >= settings.max_attempts,
        Reason.DEFERRED: progress.deferred_until_ns > frame.stamp_ns,
        Reason.BELOW_STANDARD: cuts.whole < least_leaves,
        Reason.ABOVE_STANDARD: natural & (cuts.whole > least_leaves),
        Reason.NO_DEPTH: unsure & (tracks.estimate.depth_share == 0),
        Reason.UNCERTAIN: unsure,
        Reason.SETTLING: moving & _worth_waiting(progress, cuts, settings),
    }
    reasons = np.full(len(tracks), None)
    for reason, applies in reversed(rules.items()):
        reasons[applies] = reason
    if len(spent):
        _mark_spent(tracks, spent, cuts, reasons)
    _mark_doubles(tracks, progress, cuts, reasons)
    return reasons


def _worth_waiting(progress: Progress, cuts: Cuts, settings: Settings) -> Bools:
    """An arm acts on the first listing, and the first chance to pass a threshold is a lucky one.

    The wait ends in time for the last look, after which no view would bring the camera back.
    """
    sure = expit(logit(settings.min_good_cut) + PATIENCE)
    return (cuts.chance < sure) & ~progress.offered & (progress.looks + 1 < settings.max_looks)


def _mark_spent(tracks: Tracks, spent: Stems, cuts: Cuts, reasons: Reasons) -> None:
    rows = np.flatnonzero(~np.isin(reasons, _OF_NO_STEM))
    rival = rivals(
        np.r_[spent.tip, tracks.estimate.keypoints[rows, 0]],
        np.r_[spent.cut, cuts.position[rows]],
        np.r_[unit(spent.tip - spent.cut), cuts.axis[rows]],
        np.r_[np.ones(len(spent)), np.zeros(len(rows))],
    )[len(spent) :]
    on_stub = spent.picked[rival[rival != NO_RIVAL]]
    reasons[rows[rival != NO_RIVAL]] = np.where(
        on_stub, np.array(Reason.STUB), np.array(Reason.GIVEN_UP)
    )


def _mark_doubles(tracks: Tracks, progress: Progress, cuts: Cuts, reasons: Reasons) -> None:
    """Of the tracks on one stem, that goes on which a planner has answered for or been offered.

    Otherwise the longer does, since the shorter would cut above leaves that have been seen.
    """
    rows = np.flatnonzero(progress.answered | ~np.isin(reasons, _OF_NO_STEM))
    known, answered = progress.offered[rows], progress.answered[rows]
    # A stub stays where it was cut, whatever the standard has since become.
    position = np.where(
        answered[:, None], (tracks.bud + progress.cut_from_bud)[rows], cuts.position[rows]
    )
    ready = ~reasons[rows].astype(bool) | (reasons[rows] == Reason.SETTLING)
    rank = ready * (cuts.whole[rows] + cuts.chance[rows] + 1e-3) + 5 * known + 10 * answered
    rank += 20 * progress.picked[rows]
    rival = rivals(tracks.estimate.keypoints[rows, 0], position, cuts.axis[rows], rank)
    yields = (rival != NO_RIVAL) & ~progress.picked[rows]
    on_stub = progress.picked[rows[rival[yields]]]
    reasons[rows[yields]] = np.where(on_stub, np.array(Reason.STUB), np.array(Reason.DOUBLED))
