"""The checks of the input and of the cuts, in words: for a frame, and over a recording."""

from collections import Counter

from tea_perception.consistency.faults import Cause
from tea_perception.core.grades import GRADES
from tea_perception.cycle.counts import Counts
from tea_perception.result import Checks


def figures(checks: Checks) -> dict[str, str]:
    def shown(value: float | None, factor: float, digits: int) -> str:
        return "unknown" if value is None else f"{factor * value:.{digits}f}"

    return {
        "motion residual, mm": shown(checks.residual_m, 1000, 1),
        "depth scale": shown(checks.depth_scale, 1, 3),
        "sway, mm/s": shown(checks.sway_speed, 1000, 0),
        "slips followed": str(checks.slips),
    }


def count_figures(counts: Counts) -> dict[str, str]:
    """Return each count as its total, and then by grade."""

    def words(own: Counter[str]) -> str:
        grades = ", ".join(f"{grade}: {own[grade]}" for grade in GRADES if own[grade])
        return f"{own.total()} ({grades})" if grades else "0"

    return {name.replace("_", " "): words(own) for name, own in vars(counts).items()}


class Tally:
    def __init__(self) -> None:
        self.frames = 0
        self._faults: dict[Cause, tuple[int, str]] = {}
        self._worst = Checks()

    def add(self, checks: Checks) -> None:
        self.frames += 1
        if fault := checks.fault:
            self._faults[fault.cause] = self._faults.get(fault.cause, (0, ""))[0] + 1, str(fault)
        worst = self._worst
        self._worst = Checks(
            residual_m=_largest(worst.residual_m, checks.residual_m),
            slips=max(worst.slips, checks.slips),
            depth_scale=checks.depth_scale or worst.depth_scale,
            sway_speed=_largest(worst.sway_speed, checks.sway_speed),
        )

    def summary(self) -> str:
        """The largest residual and sway, and the last scale."""
        return "; ".join(f"{name}: {value}" for name, value in figures(self._worst).items())

    def faults(self) -> list[str]:
        return [f"in {n} of {self.frames} frames, {words}" for n, words in self._faults.values()]


def _largest(*values: float | None) -> float | None:
    return max((value for value in values if value is not None), default=None)
