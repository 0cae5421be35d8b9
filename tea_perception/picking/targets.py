"""What a planner is told of each shoot."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats, Ints, dot, length, unit
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.picking.approach import square_to
from tea_perception.picking.ids import Ids
from tea_perception.picking.ledger import Ledger
from tea_perception.tracking.tracks import UNSEEN, Tracks

_NO_SHOOTS = np.array([Reason.GONE, Reason.NO_SHOOT, Reason.DOUBLED, Reason.STUB])
"""These are counted, but are no candidates."""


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


@dataclass(frozen=True, eq=False)
class Pick(Target):
    """A cut that can be made now."""


@dataclass(frozen=True, eq=False)
class Candidate(Target):
    """A shoot to look at, and not to cut. Its approach may never have been judged."""

    reason: str = ""
    """Why it is withheld."""


def picks_of(tracks: Tracks, ledger: Ledger, rows: Ints, cuts: Cuts, ids: Ids) -> tuple[Pick, ...]:
    return tuple(Pick(**fields) for fields in _described(tracks, ledger, rows, cuts, ids))


def candidates_of(
    tracks: Tracks, ledger: Ledger, cuts: Cuts, reasons: Reasons, ids: Ids
) -> tuple[Candidate, ...]:
    """All four tables have the same rows. Those without a reason are picks, and are left out."""
    rows = np.flatnonzero(reasons.astype(bool) & ~np.isin(reasons, _NO_SHOOTS))
    each = zip(_described(tracks, ledger, rows, cuts[rows], ids), reasons[rows], strict=True)
    return tuple(Candidate(**fields, reason=reason.value) for fields, reason in each)


def _described(
    tracks: Tracks, ledger: Ledger, rows: Ints, cuts: Cuts, ids: Ids
) -> Iterator[dict[str, Any]]:
    """Yield the fields of a `Target` for each row and its cut."""
    # An approach that was never judged is from the camera's side.
    approach = ledger.approach[rows]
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
        "clearance": ledger.clearance[rows].tolist(),
        "length": dot(tracks.estimate.keypoints[rows, 0] - cuts.position, cuts.axis).tolist(),
        "radius": tracks.radius_m[rows].tolist(),
        "seen_ns": tracks.seen_ns[rows].tolist(),
        "detection": (None if row == UNSEEN else row for row in tracks.detection[rows].tolist()),
    }
    for values in zip(*columns.values(), strict=True):
        yield dict(zip(columns, values, strict=True))
