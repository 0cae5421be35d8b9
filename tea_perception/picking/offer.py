"""Which of the cuts to list, from which side and in what order."""

from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Bools, Ints
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.frames.frame import NS, Frame
from tea_perception.picking.approach import choose_approach
from tea_perception.picking.arms import Arms
from tea_perception.picking.cover import cover_of
from tea_perception.picking.objections import objections
from tea_perception.picking.order import Route
from tea_perception.picking.progress import Progress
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
    progress: Progress,
    spent: Stems,
    route: Route,
    arms: Arms,
    frame: Frame,
    settings: Settings,
    moving: bool,
    ready: bool,
) -> Offer:
    """The three tables have the same rows. The approaches and listings are noted in `progress`.

    Nothing is listed until the set-up is `ready`.
    """
    # In the camera's own frame, an earlier position means nothing.
    lifetime = settings.pick_lifetime if frame.target else 0.0
    recent = tracks.seen_within(lifetime, frame.stamp_ns) & ~progress.picked
    reasons = objections(tracks, progress, spent, cuts, frame, settings, moving)
    if not ready:
        reasons[~reasons.astype(bool)] = Reason.SETUP
    free = ~reasons.astype(bool)
    sure = np.flatnonzero(free & recent & _is_judge(progress, frame, settings))
    _judge_approaches(progress, sure, cuts[sure], frame, settings)
    cover = cover_of(frame, frame.output.pose.inverse().apply(cuts.position[sure]))
    progress.clearance[sure[cover.covered]] = 0
    reasons[free & ~recent] = Reason.OUT_OF_VIEW
    blocked = progress.approach.any(1) & (progress.clearance < settings.min_clearance)
    blocked[sure[cover.covered]] = True
    reasons[free & blocked] = Reason.OBSTRUCTED
    rows: Ints = np.flatnonzero(free & recent & ~blocked)
    eye = frame.output.pose.translation
    rows = rows[
        route.order(tracks.number[rows], cuts.position[rows], progress.clearance[rows], eye)
    ]
    # This comes after the route, so that the picks return in the order that they had.
    blind = sure[cover.unmeasured] if frame.has_depth(settings.min_depth) else sure
    reasons[blind], rows = Reason.BLIND, rows[~np.isin(rows, blind)]
    progress.judged_ns[blind] = 0
    if settings.arms:
        shared = arms.share(rows, cuts.position, progress, frame, settings)
        reasons[np.setdiff1d(rows, shared)], rows = Reason.NEAR_ARM, shared
    progress.offered[rows], progress.grade[rows] = True, cuts.taken[rows]
    progress.reported[rows] = False
    progress.cut_from_bud[rows] = cuts.position[rows] - tracks.bud[rows]
    return Offer(rows, reasons, recent)


def _camera_of(frame: Frame, settings: Settings) -> int:
    return settings.cameras.index(frame.source) if settings.cameras else 0


def _is_judge(progress: Progress, frame: Frame, settings: Settings) -> Bools:
    """The camera that sees a clear way keeps the shoot, or its approach would turn to each."""
    return (
        (progress.judge == _camera_of(frame, settings))
        | (progress.clearance < settings.min_clearance)
        | (frame.stamp_ns - progress.judged_ns > settings.pick_lifetime * NS)
    )


def _judge_approaches(
    progress: Progress, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings
) -> None:
    """Hold every approach against this frame's depth, whether or not it shows the shoot."""
    pose = frame.output.pose
    direction, clearance = choose_approach(
        frame,
        pose.inverse().apply(cuts.position),
        cuts.axis @ pose.rotation,
        progress.approach[rows] @ pose.rotation,
        settings,
    )
    # Where depth says too little, the last verdict stands. Without one, the way is not clear.
    judged = np.isfinite(clearance)
    turned = judged | ~progress.approach[rows].any(1)
    progress.approach[rows[turned]] = direction[turned] @ pose.rotation.T
    progress.clearance[rows[judged]] = clearance[judged]
    progress.judge[rows[judged]] = _camera_of(frame, settings)
    progress.judged_ns[rows[judged]] = frame.stamp_ns
