"""What came of each cut that a planner has reported."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.grades import GRADES
from tea_perception.picking.ids import Ids
from tea_perception.picking.progress import Progress
from tea_perception.tracking.tracks import Tracks

OUTCOMES = HARVESTED, UNCHECKED, GIVEN_UP, MISSED = "harvested", "unchecked", "given_up", "missed"


@dataclass(frozen=True, eq=False)
class CutReport:
    id: str
    outcome: str
    """One of `OUTCOMES`."""
    grade: str
    failures: int
    """The attempts that have failed so far."""
    arm: str
    stamp_ns: int
    position: Floats
    """Of the cut, as it was last listed."""
    tip: Floats


def new_reports(
    tracks: Tracks, progress: Progress, ids: Ids, arms: Sequence[str], stamp_ns: int
) -> list[CutReport]:
    """Return those whose outcome has changed since the last call. The tables have the same rows."""
    outcome = np.select([progress.harvested, progress.picked, progress.given_up], [0, 1, 2], 3)
    told = (1 + outcome + len(OUTCOMES) * progress.failures) * progress.answered
    rows = np.flatnonzero(told != progress.told)
    progress.told[:] = told
    return [
        CutReport(
            id=ids.of(int(progress.number[row])),
            outcome=OUTCOMES[outcome[row]],
            grade=GRADES[progress.grade[row]],
            failures=int(progress.failures[row]),
            arm=arms[progress.arm[row]] if arms and progress.offered[row] else "",
            stamp_ns=stamp_ns,
            position=tracks.bud[row] + progress.cut_from_bud[row],
            tip=tracks.estimate.keypoints[row, 0].copy(),
        )
        for row in rows
    ]
