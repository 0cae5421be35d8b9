"""From the rows of the tables to what a planner is told of each shoot."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tea_perception.core.arrays import Ints, dot, length
from tea_perception.core.grades import GRADES
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.picking.approach import square_to
from tea_perception.picking.cut import Cuts
from tea_perception.picking.ids import Ids
from tea_perception.picking.ledger import Ledger
from tea_perception.picking.picks import Candidate, Pick
from tea_perception.tracking.tracks import UNSEEN, Tracks

_NO_SHOOTS = np.array([Reason.GONE, Reason.DOUBLED, Reason.STUB])
"""These are counted, but are no candidates."""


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
    approach = approach - tracks.ray[rows] * (length(approach) == 0)[:, None]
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
        "length": dot(tracks.places.keypoints[rows, 0] - cuts.position, cuts.axis).tolist(),
        "radius": tracks.evidence.radius_m[rows].tolist(),
        "seen_ns": tracks.seen_ns[rows].tolist(),
        "detection": (None if row == UNSEEN else row for row in tracks.detection[rows].tolist()),
    }
    for values in zip(*columns.values(), strict=True):
        yield dict(zip(columns, values, strict=True))
