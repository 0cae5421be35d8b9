"""How the picking has gone, by grade."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tea_perception.core.arrays import Bools, Ints
from tea_perception.core.grades import GRADES
from tea_perception.picking.ledger import Ledger


@dataclass(frozen=True)
class Counts:
    """Since the last reset. Each maps a grade to a number."""

    harvested: Counter[str] = field(default_factory=Counter)
    """Shoots that were reported as picked, and then seen to have gone."""
    unchecked: Counter[str] = field(default_factory=Counter)
    """Those that were reported, and have been seen neither to stand nor to have gone."""
    missed: Counter[str] = field(default_factory=Counter)
    """Attempts that were reported as failed, or after which the shoot still stood."""
    given_up: Counter[str] = field(default_factory=Counter)
    """Shoots that were missed `max_attempts` times, or stayed in doubt after `max_looks`."""

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: own + vars(other)[name] for name, own in vars(self).items()})

    @classmethod
    def of(cls, ledger: Ledger) -> "Counts":
        def by_grade(numbers: Bools | Ints) -> Counter[str]:
            sums = np.bincount(ledger.grade, numbers, len(GRADES)).astype(int).tolist()
            return +Counter(dict(zip(GRADES, sums, strict=True)))

        return cls(
            harvested=by_grade(ledger.harvested),
            unchecked=by_grade(ledger.picked & ~ledger.harvested),
            missed=by_grade(ledger.failures),
            given_up=by_grade(ledger.given_up & ~ledger.picked),
        )
