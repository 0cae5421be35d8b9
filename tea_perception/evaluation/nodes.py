"""How well a shoot model counts leaves and places points, at its operating threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.grades import KEYPOINTS
from tea_perception.evaluation.mistakes import NEAR, NOTHING, Outcome

CUT = "cut"
"""The lowest node, under which the blade goes. It is right only with the right grade."""


@dataclass(frozen=True)
class LeafCounts:
    """Of the labelled shoots that were found."""

    right: int
    too_few: int
    too_many: int

    def __str__(self) -> str:
        found = self.right + self.too_few + self.too_many
        return (
            f"Leaves, of {found} shoots found: {self.right} counted right, {self.too_few} too "
            f"few, {self.too_many} too many."
        )


@dataclass(frozen=True)
class PointFigures:
    labelled: int
    found: int
    """Those whose shoot was detected."""
    right: float
    """The share of the found that lie within `NEAR`. One that the detection lacks is wrong."""
    median_px: float | None
    """The error of those that the detection has."""


def leaf_counts(outcomes: Sequence[Outcome]) -> LeafCounts:
    extra = [
        int(o.detected - o.labelled) for o in outcomes if NOTHING not in (o.labelled, o.detected)
    ]
    return LeafCounts(extra.count(0), sum(n < 0 for n in extra), sum(n > 0 for n in extra))


def point_figures(outcomes: Sequence[Outcome]) -> dict[str, PointFigures]:
    shoots = [outcome for outcome in outcomes if outcome.labelled != NOTHING]
    cases = {
        name: [(o, o.errors_px[index], True) for o in shoots if _is_marked(o, index)]
        for index, name in enumerate(KEYPOINTS)
    }
    cases[CUT] = [
        (o, _cut_error_px(o), o.labelled == o.detected)
        for o in shoots
        if _is_marked(o, o.labelled + 1)
    ]
    return {name: _figures(own) for name, own in cases.items() if own}


def points_table(points: dict[str, PointFigures]) -> str:
    if not points:
        return "No points are labelled, so nodes and cuts are not scored."
    rows = [
        f"{name:9}{f.labelled:9}{f.found:7}{f.right:7.3f}"
        + ("-" if f.median_px is None else f"{f.median_px:.1f}").rjust(12)
        for name, f in points.items()
    ]
    return "\n".join(
        [
            f"{'point':9}{'labelled':>9}{'found':>7}{'right':>7}{'median, px':>12}",
            *rows,
            f"A point is right within {NEAR:.0%} of its box's long side. The cut is the lowest "
            "node, and needs the right grade too.",
        ]
    )


def _is_marked(outcome: Outcome, index: int) -> bool:
    return bool(np.isfinite(outcome.labelled_xy[index, 0]))


def _cut_error_px(outcome: Outcome) -> float:
    lowest = outcome.detected_xy[outcome.detected + 1], outcome.labelled_xy[outcome.labelled + 1]
    return float(np.linalg.norm(np.subtract(*lowest)))


def _figures(cases: list[tuple[Outcome, float, bool]]) -> PointFigures:
    """Each case is a shoot, its point's error in pixels, and whether the point can be right."""
    found = [case for case in cases if case[0].detected != NOTHING]
    right = sum(bool(can and error <= NEAR * shoot.size_px) for shoot, error, can in found)
    errors = [error for _, error, _ in found if np.isfinite(error)]
    median_px = round(float(np.median(errors)), 1) if errors else None
    return PointFigures(len(cases), len(found), right / max(len(found), 1), median_px)
