"""How the picking has gone, by grade."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from tea_perception.core.arrays import Bools, Ints
from tea_perception.core.grades import GRADES
from tea_perception.cycle.reports import MISSED, CutReport
from tea_perception.picking.progress import Progress


@dataclass(frozen=True)
class Counts:
    """Since the last reset, and all that a ledger holds. Each maps a grade to a number."""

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
    def of_reports(cls, reports: Iterable[CutReport]) -> "Counts":
        """Count the last report of each shoot."""
        counts = cls()
        for report in reports:
            counts.missed.update([report.grade] * report.failures)
            if report.outcome != MISSED:
                getattr(counts, report.outcome)[report.grade] += 1
        return counts

    @classmethod
    def of(cls, progress: Progress) -> "Counts":
        def by_grade(numbers: Bools | Ints) -> Counter[str]:
            sums = np.bincount(progress.grade, numbers, len(GRADES)).astype(int).tolist()
            return +Counter(dict(zip(GRADES, sums, strict=True)))

        return cls(
            harvested=by_grade(progress.harvested),
            unchecked=by_grade(progress.picked & ~progress.harvested),
            missed=by_grade(progress.failures),
            given_up=by_grade(progress.given_up & ~progress.picked),
        )
