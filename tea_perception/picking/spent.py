"""The stems that were cut or given up, once their tracks have made room for others."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Rows, length
from tea_perception.frames.pose import Pose

MAX_STEMS = 1_000_000
"""25 MB. The oldest go first."""
_STRIDE_M = 0.5
"""The stems near the camera are looked up again when it has gone so far."""


@dataclass(frozen=True)
class Stems(Rows):
    tip: Floats
    cut: Floats
    picked: Bools
    """The others were given up."""

    @classmethod
    def of(cls, tip: Floats, cut: Floats, picked: Bools) -> "Stems":
        return cls(tip.astype(np.float32), cut.astype(np.float32), picked)


class SpentStems:
    def __init__(self) -> None:
        self._stems = Stems.of(np.empty((0, 3)), np.empty((0, 3)), np.empty(0, bool))
        self._near, self._eye = self._stems, np.full(3, np.inf)

    def add(self, stems: Stems) -> None:
        self._stems = Stems.join([self._stems, stems])[-MAX_STEMS:]
        self._eye = np.full(3, np.inf)

    def move(self, shift: Pose) -> None:
        old = self._stems
        self._stems = Stems.of(shift.apply(old.tip), shift.apply(old.cut), old.picked)
        self._eye = np.full(3, np.inf)

    def near(self, eye: Floats, range_m: float) -> Stems:
        """Return at least those within that range."""
        if length(eye - self._eye) > _STRIDE_M:
            distance_m = length(self._stems.cut - eye.astype(np.float32))
            self._near, self._eye = self._stems[distance_m < range_m + _STRIDE_M], eye
        return self._near
