"""Picks held against cuts that were measured on real shoots."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from tea_perception.core.arrays import dot, length, unit
from tea_perception.core.errors import InputError
from tea_perception.core.grades import grade_named
from tea_perception.evaluation.matching import column_of, naming_faults
from tea_perception.evaluation.measured import MeasuredCuts
from tea_perception.evaluation.scoring import CHI2_95, mean, percentile, shown
from tea_perception.output.records import Record
from tea_perception.simulation.blade import REACH_M

PAIR_M = 0.03
_INTERNODE_M = 0.025
"""A pick of another grade may lie so much further up or down the stem for each leaf."""


@dataclass(frozen=True)
class BenchScore:
    """Errors are of the pairs that agree on the grade. A figure with nothing to count is None."""

    frame_id: str
    shoots: int
    picks: int
    pairs: int
    right_grade: int
    within_reach: int
    """Pairs of the right grade that are at most 10 mm apart."""
    median_mm: float | None
    p90_mm: float | None
    along_median_mm: float | None
    across_median_mm: float | None
    offset_mm: list[float] | None
    """The median of pick less measurement, on each axis."""
    inside_95: float | None

    def table(self) -> str:
        millimetres = "{:.1f} mm"
        offset = self.offset_mm and " ".join(f"{value:+.1f}" for value in self.offset_mm)
        figures = {
            "Shoots": self.shoots,
            "Picks": self.picks,
            "Shoots with no pick": self.shoots - self.pairs,
            "Picks with no shoot": self.picks - self.pairs,
            "Picks of another grade": self.pairs - self.right_grade,
            "Right grade within 10 mm, of picks": shown(self.within_reach / self.picks),
            "Right grade within 10 mm, of shoots": shown(self.within_reach / self.shoots),
            "Error, median": shown(self.median_mm, millimetres),
            "Error, 90th": shown(self.p90_mm, millimetres),
            "Error along the stem, median": shown(self.along_median_mm, millimetres),
            "Error across the stem, median": shown(self.across_median_mm, millimetres),
            "Common offset in x, y and z, mm": offset or "none",
            "Inside the 95% ellipsoid": shown(self.inside_95),
        }
        return "\n".join(f"{name:36}{value:>16}" for name, value in figures.items())


def score_bench(records: Iterable[Record], measured: MeasuredCuts) -> BenchScore:
    """Pair each id, at its last listing, with at most one measured cut."""
    last: dict[str, Record] = {}
    frames = set()
    for number, record in enumerate(records, 1):
        with naming_faults(f"frame {number} of the picks"):
            frames.add(str(record["frame_id"]))
            last |= {str(pick["id"]): pick for pick in record["picks"]}
    if len(frames) > 1:
        raise InputError(f"the picks need one frame, but they are in {sorted(frames)}")
    if not (picks := list(last.values())):
        raise InputError("there are no picks to score; `tea-perception pick` says why")
    with naming_faults("a pick"):
        position, axis = column_of(picks, "position", 3), unit(column_of(picks, "axis", 3))
        precision = np.linalg.inv(column_of(picks, "covariance", 3, 3))
        grade = np.array([grade_named(pick["grade"]) for pick in picks])

    errors = position[:, None] - measured.position
    left_m = _INTERNODE_M * (measured.grade - grade[:, None])
    excused = dot(errors, axis[:, None]).clip(left_m.clip(max=0), left_m.clip(min=0))
    gaps = length(errors - excused[..., None] * axis[:, None])
    (frame_id,) = frames
    if gaps.min() > PAIR_M:
        raise InputError(
            f"no pick is within {1000 * PAIR_M:.0f} mm of a measured cut; the nearest is "
            f"{gaps.min():.3f} m away. The cuts must be in metres, and in {frame_id!r} as the "
            "picks are: see --target-frame."
        )
    pick, cut = linear_sum_assignment(np.minimum(gaps, PAIR_M))
    paired = gaps[pick, cut] <= PAIR_M
    right = paired & (grade[pick] == measured.grade[cut])
    pick, error = pick[right], errors[pick[right], cut[right]]
    error_mm, along_mm = 1000 * length(error), 1000 * np.abs(dot(error, axis[pick]))
    return BenchScore(
        frame_id=frame_id,
        shoots=len(measured),
        picks=len(picks),
        pairs=int(paired.sum()),
        right_grade=len(error),
        within_reach=int((error_mm <= 1000 * REACH_M).sum()),
        median_mm=percentile(error_mm, 50),
        p90_mm=percentile(error_mm, 90),
        along_median_mm=percentile(along_mm, 50),
        across_median_mm=percentile(1000 * length(np.cross(error, axis[pick])), 50),
        offset_mm=(1000 * np.median(error, 0)).tolist() if len(error) else None,
        inside_95=mean(np.einsum("ni,nij,nj->n", error, precision[pick], error) <= CHI2_95),
    )
