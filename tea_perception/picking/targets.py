"""What a planner is told of each shoot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats, Ints, dot, length, unit
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.picking.approach import square_to
from tea_perception.picking.ids import Ids
from tea_perception.picking.progress import Progress
from tea_perception.tracking.tracks import UNSEEN, Tracks

_NO_SHOOTS = np.array([Reason.GONE, Reason.NO_SHOOT, Reason.DOUBLED, Reason.STUB])
"""These are counted, but are no candidates."""
_SURE_LEAF = 0.75


@dataclass(frozen=True, eq=False)
class Target:
    """A tracked shoot and its best cut, in metres, in the frame of its `Result`."""

    id: str
    grade: str
    """What the cut takes."""
    seen: str
    """The grade of the whole shoot."""
    score: float
    """The chance of a good cut: that the blade takes `grade`, whole."""
    position: Floats
    axis: Floats
    """Unit vector along the stem, towards the tip."""
    covariance: Floats
    """(3, 3) of the position."""
    approach: Floats
    """Unit vector square to the axis, from the cut towards the clearest side."""
    clearance: float
    """The share of the tool's way in from that side that is free, of what has depth."""
    length: float
    """From the cut to the tip."""
    radius: float
    """How far the leaves reach from the stem."""
    seen_ns: int
    """The stamp of its last sighting."""
    detection: int | None = None
    """Its row in the `shoots` of its `Result`, or None if it is not among them."""
    nodes: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """(N, 3): the tip, the bud's base, and the node of each leaf of the whole shoot."""


@dataclass(frozen=True, eq=False)
class Pick(Target):
    """A cut that can be made now."""

    arm: str = ""
    """To which of `arms` it is offered."""


@dataclass(frozen=True, eq=False)
class Candidate(Target):
    """A shoot to look at, and not to cut. Its approach may never have been judged."""

    reason: str = ""
    """Why it is withheld."""
    doubt: str = ""
    """What is least sure of an `uncertain` one: `shoot`, `leaves` or `place`."""


def picks_of(
    tracks: Tracks, progress: Progress, rows: Ints, cuts: Cuts, ids: Ids, arms: Sequence[str]
) -> tuple[Pick, ...]:
    each = zip(described(tracks, progress, rows, cuts, ids), progress.arm[rows], strict=True)
    return tuple(Pick(**fields, arm=arms[arm] if arms else "") for fields, arm in each)


def candidates_of(
    tracks: Tracks, progress: Progress, cuts: Cuts, reasons: Reasons, ids: Ids
) -> tuple[Candidate, ...]:
    """All four tables have the same rows. Those without a reason are picks, and are left out."""
    rows = np.flatnonzero(reasons.astype(bool) & ~np.isin(reasons, _NO_SHOOTS))
    leaf_shown = tracks.estimate.shown[rows, cuts.taken[rows]]
    doubts = np.select(
        [reasons[rows] != Reason.UNCERTAIN, tracks.weak[rows], leaf_shown < _SURE_LEAF],
        ["", "shoot", "leaves"],
        "place",
    ).tolist()
    each = zip(
        described(tracks, progress, rows, cuts[rows], ids), reasons[rows], doubts, strict=True
    )
    return tuple(Candidate(**own, reason=why.value, doubt=doubt) for own, why, doubt in each)


def described(
    tracks: Tracks, progress: Progress, rows: Ints, cuts: Cuts, ids: Ids
) -> Iterator[dict[str, Any]]:
    """Yield the fields of a `Target` for each row and its cut."""
    # An approach that was never judged is from the camera's side.
    approach = progress.approach[rows]
    approach = approach + unit(tracks.to_last_eye[rows]) * (length(approach) == 0)[:, None]
    columns = {
        "id": map(ids.of, tracks.number[rows].tolist()),
        "grade": (GRADES[grade] for grade in cuts.taken.tolist()),
        "seen": (GRADES[grade] for grade in cuts.whole.tolist()),
        "score": cuts.chance.tolist(),
        "position": cuts.position,
        "axis": cuts.axis,
        "covariance": cuts.covariance,
        "approach": square_to(approach, cuts.axis),
        "clearance": progress.clearance[rows].tolist(),
        "length": dot(tracks.estimate.keypoints[rows, 0] - cuts.position, cuts.axis).tolist(),
        "radius": tracks.radius_m[rows].tolist(),
        "seen_ns": tracks.seen_ns[rows].tolist(),
        "detection": (None if row == UNSEEN else row for row in tracks.detection[rows].tolist()),
        "nodes": (
            points[: whole + 2]
            for points, whole in zip(tracks.estimate.keypoints[rows], cuts.whole, strict=True)
        ),
    }
    for values in zip(*columns.values(), strict=True):
        yield dict(zip(columns, values, strict=True))
