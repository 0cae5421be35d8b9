"""What choosing remembers of each track: its approach, and what a planner said of it."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows


@dataclass(frozen=True)
class Ledger(Rows):
    """Its rows are those of the tracks that it follows."""

    number: Ints
    approach: Floats
    """(N, 3) from the cut towards the tool; zero until chosen."""
    clearance: Floats
    failures: Ints
    deferred_until_ns: Ints
    picked: Bools
    offered: Bools
    """Whether it has ever been listed."""
    cut_from_bud: Floats
    """(N, 3): where its cut was when it was last listed."""

    @property
    def answered(self) -> Bools:
        """Which a planner has reported on."""
        return self.picked | (self.failures > 0)

    @classmethod
    def blank(cls, numbers: Ints) -> "Ledger":
        count = len(numbers)
        return cls(
            number=numbers,
            approach=np.zeros((count, 3)),
            clearance=np.zeros(count),
            failures=np.zeros(count, int),
            deferred_until_ns=np.zeros(count, np.int64),
            picked=np.zeros(count, bool),
            offered=np.zeros(count, bool),
            cut_from_bud=np.zeros((count, 3)),
        )

    def following(self, numbers: Ints) -> "Ledger":
        """Return the ledger of the next frame's tracks: some of these, and then new ones."""
        known = np.count_nonzero(numbers <= self.number.max(initial=-1))
        ledger, rows = Ledger.blank(numbers), np.searchsorted(self.number, numbers[:known])
        for name in vars(self).keys() - {"number"}:
            getattr(ledger, name)[:known] = getattr(self, name)[rows]
        return ledger
