"""Which tracked shoots to offer, from which side, and in what order."""

from collections import Counter

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, dot, length
from tea_perception.core.grades import GRADES
from tea_perception.frames.frame import Frame
from tea_perception.picking.approach import choose_approach, square_to
from tea_perception.picking.cut import Cuts, place_cuts
from tea_perception.picking.doubles import doubled
from tea_perception.picking.order import Route
from tea_perception.picking.picks import Pick
from tea_perception.settings import Settings
from tea_perception.tracking.tracker import Tracker
from tea_perception.tracking.tracks import Tracks

_CLEARANCE_SMOOTHING = 0.3


def choose(
    tracker: Tracker, route: Route, frame: Frame, settings: Settings
) -> tuple[tuple[Pick, ...], Counter[str]]:
    """Return the picks in order, and how many shoots were withheld for each reason."""
    tracks, now = tracker.tracks, frame.stamp_ns
    # In the camera's own frame, an earlier position means nothing.
    current = tracker.recent(now, settings) if frame.target else tracks.seen_ns == now
    rows = np.flatnonzero(current & ~tracks.picked)
    cuts = place_cuts(tracks.shoot[rows], settings)
    offered, withheld = np.ones(len(rows), bool), Counter[str]()
    for reason, applies in _objections(tracks, rows, cuts, frame, settings).items():
        withheld[reason] = int(np.count_nonzero(offered & applies))
        offered &= ~applies
    rows, cuts = rows[offered], cuts[offered]

    _judge_approaches(tracks, rows, cuts, frame, settings)
    eye = frame.output.pose.translation
    order = route.order(tracks.number[rows], cuts.position, tracks.clearance[rows], eye)
    return _picks(tracker, rows[order], cuts[order]), +withheld


def _objections(
    tracks: Tracks, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings
) -> dict[str, Bools]:
    position = cuts.position
    if frame.reach:
        position = (frame.reach.pose @ frame.output.pose.inverse()).apply(position)
    inside = (position >= settings.reach_min) & (position <= settings.reach_max)
    standard = GRADES.index(settings.pick_standard) if settings.pick_standard else 0
    return {
        "unconfirmed": ~tracks.confirmed[rows],
        "gone": tracks.gone[rows],
        "doubled": doubled(tracks, rows),
        "given_up": tracks.failures[rows] >= settings.max_attempts,
        "deferred": tracks.deferred_until_ns[rows] > frame.stamp_ns,
        "below_standard": cuts.taken < standard,
        "out_of_reach": inside.sum(1) < 3,
        "uncertain": np.linalg.eigvalsh(cuts.covariance)[:, -1]
        > (settings.tool_tolerance / 2) ** 2,
    }


def _judge_approaches(
    tracks: Tracks, rows: Ints, cuts: Cuts, frame: Frame, settings: Settings
) -> None:
    """Look again at the shoots that this frame shows, and at any never judged."""
    first = length(tracks.approach[rows]) == 0
    due = first | (tracks.seen_ns[rows] == frame.stamp_ns)
    rows, pose = rows[due], frame.output.pose
    direction, free = choose_approach(
        frame,
        pose.inverse().apply(cuts.position[due]),
        cuts.axis[due] @ pose.rotation,
        tracks.approach[rows] @ pose.rotation,
        settings,
    )
    tracks.approach[rows] = direction @ pose.rotation.T
    share: Floats = np.where(first[due], 1, _CLEARANCE_SMOOTHING)
    tracks.clearance[rows] += (free - tracks.clearance[rows]) * share


def _picks(tracker: Tracker, rows: Ints, cuts: Cuts) -> tuple[Pick, ...]:
    tracks = tracker.tracks
    shoots = tracks.shoot[rows]
    columns = (
        map(tracker.id_of, tracks.number[rows].tolist()),
        [GRADES[grade] for grade in cuts.taken.tolist()],
        [GRADES[grade] for grade in shoots.grade.tolist()],
        shoots.score.tolist(),
        cuts.position,
        cuts.axis,
        cuts.covariance,
        square_to(tracks.approach[rows], cuts.axis),
        tracks.clearance[rows].tolist(),
        dot(shoots.keypoints[:, 0] - cuts.position, cuts.axis).tolist(),
        shoots.radius.tolist(),
        tracks.seen_ns[rows].tolist(),
    )
    return tuple(map(Pick, *columns))
