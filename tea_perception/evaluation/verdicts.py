"""What a cut takes from the true plant, as a grower would judge it."""

from enum import IntEnum

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Floats, Ints, unit
from tea_perception.simulation.blade import REACH_M, STALK_M, crossings
from tea_perception.simulation.truth import Truth

NO_SHOOT = -1
_NEIGHBOURS = 12


class Verdict(IntEnum):
    GOOD = 0
    MISSED = 1
    THROUGH_THE_BUD = 2
    FEWER_LEAVES = 3
    MORE_LEAVES = 4
    LONG_STALK = 5
    TWICE = 6

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class Plant:
    """The true stems at one moment."""

    def __init__(self, truth: Truth, stamp: float) -> None:
        self.grade = truth.grade
        self.stems = truth.stems(STALK_M) + truth.shift_at(stamp)[:, None]
        self._middles = cKDTree(np.nanmean(self.stems, 1))

    def neighbours(self, points: Floats) -> Ints:
        """Return (N, several): the shoots nearest to (N, 3) points."""
        count = min(_NEIGHBOURS, len(self.grade))
        return self._middles.query(points, count)[1].reshape(len(points), count)

    def judge(self, position: Floats, axis: Floats, grade: Ints) -> tuple[Ints, Ints]:
        """Return each cut's verdict, and the shoot that it cuts or `NO_SHOOT`.

        The blade is the plane through the position, square to the axis. It cuts the nearest stem
        that crosses it within reach. That is good under the grade's node and over the next.
        """
        rows, near = np.arange(len(position)), self.neighbours(position)
        stems = self.stems[near] - position[:, None, None]
        distance, _ = crossings(stems[:, :, :-1], stems[:, :, 1:], axis[:, None, None])
        which = distance.min(2).argmin(1)
        shoot, leaves = near[rows, which], distance[rows, which].argmin(1) - 1
        missed = distance[rows, which].min(1) > REACH_M
        faults = {
            Verdict.MISSED: missed,
            Verdict.THROUGH_THE_BUD: leaves < 0,
            Verdict.LONG_STALK: leaves > self.grade[shoot],
            Verdict.FEWER_LEAVES: leaves < grade,
            Verdict.MORE_LEAVES: leaves > grade,
        }
        verdict = np.select(list(faults.values()), list(faults), Verdict.GOOD)
        return verdict, np.where(missed, NO_SHOOT, shoot)

    def best_cuts(self, shoot: Ints, grade: Ints) -> tuple[Floats, Floats]:
        """Return the middle of the stretch in which a cut of that grade is good, and its axis.

        For a shoot with too few leaves it is that of its own grade.
        """
        node = np.minimum(grade, self.grade[shoot]) + 1
        top, bottom = self.stems[shoot, node], self.stems[shoot, node + 1]
        return (top + bottom) / 2, unit(top - bottom)
