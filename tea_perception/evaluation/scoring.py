"""The figures of picks held against truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats
from tea_perception.evaluation.matching import Harvest, Matches
from tea_perception.evaluation.verdicts import NO_SHOOT, Verdict

CHI2_95 = 7.815
"""For three dimensions."""
_FIFTHS = 5


@dataclass(frozen=True)
class Band:
    """The picks whose score lies in one fifth of its range."""

    least_score: float
    picks: int
    mean_score: float
    good_cuts: float


@dataclass(frozen=True)
class Point:
    """What the picks of at least this score give."""

    least_score: float
    good_cuts: float
    yield_share: float


@dataclass(frozen=True)
class Score:
    """Each id counts once, at its first listing. A figure with nothing to count is None."""

    standard: str
    shoots: int
    """That should be found."""
    picks: int
    good_cuts: float | None
    """The share of picks whose blade takes the stated grade, whole."""
    yield_share: float | None
    """The share of the shoots that get a good cut."""
    bad_cuts: dict[str, float | None]
    """Each kind, as a share of all picks."""
    whole: float | None
    """The share of good cuts that leave none of the shoot's leaves behind."""
    mean_score: float | None
    along_median_mm: float | None
    along_p90_mm: float | None
    across_median_mm: float | None
    across_p90_mm: float | None
    axis_median_deg: float | None
    inside_95: float | None
    bands: list[Band]
    curve: list[Point]

    def figures(self) -> dict[str, str]:
        return {
            "Good cuts": shown(self.good_cuts),
            "Yield": shown(self.yield_share),
            "Picks": str(self.picks),
            "Shoots to find": str(self.shoots),
            "Mean score": shown(self.mean_score),
            **{kind.capitalize(): shown(share) for kind, share in self.bad_cuts.items()},
            "Good cuts that take the whole shoot": shown(self.whole),
            "Error along the stem, median": shown(self.along_median_mm, "{:.1f} mm"),
            "Error along the stem, 90th": shown(self.along_p90_mm, "{:.1f} mm"),
            "Error across the stem, median": shown(self.across_median_mm, "{:.1f} mm"),
            "Error across the stem, 90th": shown(self.across_p90_mm, "{:.1f} mm"),
            "Axis error, median": shown(self.axis_median_deg, "{:.1f}°"),
            "Truth inside the 95% ellipsoid": shown(self.inside_95),
        }

    def table(self) -> str:
        lines = [f"{'Standard':36}{self.standard or 'none':>9}"]
        lines += [f"{name:36}{value:>9}" for name, value in self.figures().items()]
        if self.picks:
            lines.append(f"\n{'score':12}{'picks':>11}{'mean score':>11}{'good cuts':>11}")
            lines += [
                f"{f'{b.least_score:.1f} to {b.least_score + 1 / _FIFTHS:.1f}':12}"
                f"{b.picks:11}{b.mean_score:11.0%}{b.good_cuts:11.0%}"
                for b in self.bands
            ]
            lines.append(f"\n{'least score':12}{'good cuts':>11}{'yield':>11}")
            lines += [
                f"{p.least_score:<12.2f}{p.good_cuts:11.0%}{p.yield_share:11.0%}"
                for p in self.curve
            ]
        return "\n".join(lines)


def shown(value: float | None, form: str = "{:.1%}") -> str:
    return "none" if value is None else form.format(value)


def score(harvests: Sequence[Harvest]) -> Score:
    """Pool any number of recordings, which were picked to one standard."""
    picks = Matches.join([harvest.matches for harvest in harvests])
    shoots = sum(int(harvest.wanted.sum()) for harvest in harvests)
    placed = picks[picks.shoot != NO_SHOOT]
    along_mm, across_mm = 1000 * np.abs(placed.along_m), 1000 * placed.across_m
    return Score(
        standard=harvests[0].standard,
        shoots=shoots,
        picks=len(picks),
        good_cuts=mean(picks.good),
        yield_share=int(picks.harvests.sum()) / shoots if shoots else None,
        bad_cuts={v.label: mean(picks.verdict == v) for v in Verdict if v is not Verdict.GOOD},
        whole=mean(picks.whole[picks.good]),
        mean_score=mean(picks.score),
        along_median_mm=percentile(along_mm, 50),
        along_p90_mm=percentile(along_mm, 90),
        across_median_mm=percentile(across_mm, 50),
        across_p90_mm=percentile(across_mm, 90),
        axis_median_deg=percentile(placed.axis_error_deg, 50),
        inside_95=mean(placed.mahalanobis2 <= CHI2_95),
        bands=_bands(picks),
        curve=_curve(picks, shoots),
    )


def _bands(picks: Matches) -> list[Band]:
    fifth = (picks.score * _FIFTHS).astype(int).clip(0, _FIFTHS - 1)
    groups = {n / _FIFTHS: picks[fifth == n] for n in np.unique(fifth).tolist()}
    return [
        Band(least, len(group), float(group.score.mean()), float(group.good.mean()))
        for least, group in groups.items()
    ]


def _curve(picks: Matches, shoots: int) -> list[Point]:
    steps = np.unique(np.floor(picks.score.clip(0, 0.999) * 20)) / 20
    groups = {least: picks[picks.score >= least - 1e-9] for least in steps.tolist()}
    return [
        Point(least, float(group.good.mean()), int(group.harvests.sum()) / max(shoots, 1))
        for least, group in groups.items()
        if len(group)
    ]


def mean(values: Bools | Floats) -> float | None:
    return float(values.mean()) if len(values) else None


def percentile(values: Floats, percent: int) -> float | None:
    return float(np.percentile(values, percent)) if len(values) else None
