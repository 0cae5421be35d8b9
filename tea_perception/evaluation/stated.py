"""The pick that a bare cut pose stands for, since a cut is judged by the grade stated for it."""

import uuid
from collections.abc import Iterable

import numpy as np

from tea_perception.core.arrays import length
from tea_perception.core.grades import GRADES
from tea_perception.evaluation.verdicts import Plant
from tea_perception.frames.pose import Pose
from tea_perception.output.records import Record
from tea_perception.simulation.blade import REACH_M
from tea_perception.simulation.truth import Truth


def stated_pick(cut: Pose, listed: Iterable[Record], truth: Truth, stamp: float) -> Record:
    """Return the nearest listed pick, moved to the cut, whose z runs up the stem.

    A cut that is near none is the planner's own, and is taken to be for whichever grade it gets.
    """
    position, axis = cut.translation, cut.rotation[:, 2]
    placed = {"position": position.tolist(), "axis": axis.tolist()}
    gaps = [(float(length(position - pick["position"])), pick) for pick in listed]
    gap, nearest = min(gaps, key=lambda pair: pair[0], default=(np.inf, {}))
    if gap <= REACH_M:
        return nearest | placed
    grades = np.arange(len(GRADES))
    positions, axes = (np.tile(vector, (len(grades), 1)) for vector in (position, axis))
    verdicts, _ = Plant(truth, stamp).judge(positions, axes, grades)
    return placed | {
        "id": f"own-{uuid.uuid4().hex[:8]}",
        "grade": GRADES[verdicts.argmin()],
        "score": 0.0,
        "covariance": (REACH_M**2 * np.eye(3)).ravel().tolist(),
    }
