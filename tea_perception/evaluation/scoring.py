"""The figures of picks held against truth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, length
from tea_perception.core.grades import GRADES
from tea_perception.evaluation.matching import DUPLICATE, FALSE, Matches, takeable
from tea_perception.simulation.truth import Truth

TOLERANCE_M = 0.01
MIN_VISIBLE = 0.5
MIN_LENGTH_PX = 30
CHI2_95 = 7.815
"""For three dimensions."""


@dataclass(frozen=True)
class Score:
    """Each pick counts in every frame that lists it. A figure with nothing to count is None."""

    shoots: int
    """That should be found: at least half visible and 30 px long."""
    picks: int
    median_mm: float | None
    p90_mm: float | None
    p95_mm: float | None
    within_10mm: float | None
    """Of all picks, with false and duplicate ones as misses."""
    graded_within_10mm: float | None
    """Of the rightly graded picks."""
    recall: float | None
    false: float | None
    duplicate: float | None
    right_grade: float | None
    axis_median_deg: float | None
    inside_95: float | None
    second_id: float | None
    """Of the shoots that were picked out."""
    confusion: list[list[int]]
    """Rows are true grades."""

    def figures(self) -> dict[str, str]:
        def shown(value: float | None, form: str) -> str:
            return "none" if value is None else form.format(value)

        return {
            "Shoots to find": str(self.shoots),
            "Picks, over all frames": str(self.picks),
            "Cut error, median": shown(self.median_mm, "{:.1f} mm"),
            "Cut error, 90th percentile": shown(self.p90_mm, "{:.1f} mm"),
            "Cut error, 95th percentile": shown(self.p95_mm, "{:.1f} mm"),
            "Rightly graded picks within 10 mm": shown(self.graded_within_10mm, "{:.1%}"),
            "All picks within 10 mm": shown(self.within_10mm, "{:.1%}"),
            "False picks": shown(self.false, "{:.1%}"),
            "Duplicate picks": shown(self.duplicate, "{:.1%}"),
            "Recall": shown(self.recall, "{:.1%}"),
            "Right grade": shown(self.right_grade, "{:.1%}"),
            "Axis error, median": shown(self.axis_median_deg, "{:.1f}°"),
            "Truth inside the 95% ellipsoid": shown(self.inside_95, "{:.1%}"),
            "Shoots that get a second id": shown(self.second_id, "{:.1%}"),
        }

    def table(self) -> str:
        rows = zip(GRADES, self.confusion, strict=True)
        return "\n".join(
            [
                *(f"{name:36}{value:>9}" for name, value in self.figures().items()),
                f"\n{'true grade':12}" + "".join(f"{'as ' + grade:>8}" for grade in GRADES),
                *(f"{grade:12}" + "".join(f"{n:8}" for n in counts) for grade, counts in rows),
            ]
        )


def score(runs: Sequence[tuple[Matches, Truth]], standard: str = "") -> Score:
    """Pool any number of recordings."""
    everything = Matches.join([matches for matches, _ in runs])
    matched = everything[everything.shoot >= 0]
    error_m, right = length(matched.error), matched.grade == matched.true_grade
    ids = np.concatenate([_ids_a_shoot(matches, len(truth.grade)) for matches, truth in runs])
    found = np.concatenate(
        [
            np.isin(np.flatnonzero(to_find(truth, standard)), matches.shoot)
            for matches, truth in runs
        ]
    )
    confusion = np.zeros((len(GRADES), len(GRADES)), int)
    np.add.at(confusion, (matched.true_grade, matched.grade), 1)
    return Score(
        shoots=len(found),
        picks=len(everything),
        median_mm=_percentile(1000 * error_m, 50),
        p90_mm=_percentile(1000 * error_m, 90),
        p95_mm=_percentile(1000 * error_m, 95),
        within_10mm=_share(length(everything.error) <= TOLERANCE_M),
        graded_within_10mm=_share(error_m[right] <= TOLERANCE_M),
        recall=_share(found),
        false=_share(everything.shoot == FALSE),
        duplicate=_share(everything.shoot == DUPLICATE),
        right_grade=_share(right),
        axis_median_deg=_percentile(matched.axis_error_deg, 50),
        inside_95=_share(matched.mahalanobis2 <= CHI2_95),
        second_id=_share(ids[ids > 0] > 1),
        confusion=confusion.tolist(),
    )


def to_find(truth: Truth, standard: str = "") -> Bools:
    clear = (truth.visible >= MIN_VISIBLE) & (truth.length_px >= MIN_LENGTH_PX)
    return clear & takeable(truth, standard)[0]


def _ids_a_shoot(matches: Matches, shoots: int) -> Floats:
    """Give each id to the shoot that it matched most often, and count each shoot's."""
    own = matches[matches.shoot >= 0]
    pairs = Counter(zip(own.pick_id.tolist(), own.shoot.tolist(), strict=True))
    shoot_of = dict(pair for pair, _ in reversed(pairs.most_common()))
    return np.bincount(np.array(list(shoot_of.values()), int), minlength=shoots).astype(float)


def _share(flags: Bools) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _percentile(values: Floats, percent: int) -> float | None:
    return float(np.percentile(values, percent)) if len(values) else None
