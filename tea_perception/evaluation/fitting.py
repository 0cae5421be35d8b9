"""Fitting a model's calibration to simulated runs, whose truth is known.

Each stage fits a few weights by likelihood, in the order in which the pipeline uses them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot, length
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.cutting import stems
from tea_perception.cutting.chance import cues
from tea_perception.cutting.cut import cut_options, drop_cues, place_cuts
from tea_perception.evaluation.samples import Run
from tea_perception.evaluation.scoring import CHI2_95
from tea_perception.evaluation.verdicts import NO_SHOOT, Plant, Verdict
from tea_perception.locating.sightings import Sightings
from tea_perception.models.calibration import LEAST, MOST, UNFITTED, Calibration
from tea_perception.settings import Settings
from tea_perception.tracking import fusion
from tea_perception.tracking.fusion import Estimates

MIN_SAMPLES = 50
_MAX_SIGHTINGS = 8000
"""More only take longer."""
_STIFFNESS = 30.0
"""Holds a weight to its start until the data have shown otherwise. Samples of one shoot repeat."""
_IN_FUSION = np.array([0.6, 1, 2, 1.5])
"""Factors on the errors of one reading. Across the stem they are nearly the same from the next
place, which leaves the parallax right. Along the ray they are a habit that no view mends."""
_BLUR_MM = 0.6
_STILL = np.zeros((3, 3))


@dataclass(frozen=True)
class _Known(Rows):
    """Samples of true shoots."""

    estimate: Estimates
    grade: Ints
    cuts: Floats
    """(N, 4, 3): the best cut of each grade."""
    room_m: Floats
    """(N, 4): how far up or down the stem from there a cut is still good."""


def fit(runs: Sequence[Run], settings: Settings) -> Calibration:
    """Return the calibration of whatever made the readings, whichever it had before."""
    runs = [run for run in runs if len(run.samples)]
    found = sum((run.shoots(run.samples.keypoints) != NO_SHOOT).sum() for run in runs)
    if found < MIN_SAMPLES:
        raise InputError(
            f"the model finds true shoots only {found} times in these recordings, and a fit needs "
            f"{MIN_SAMPLES}. Add recordings, or see why with `tea-perception pick`."
        )
    still = [run for run in runs if not run.truth.sway.any()] or runs
    weights = _fit_readings(UNFITTED, still)
    known = _Known.join([_known(run, run.fused(weights)) for run in still])
    weights = _fit_cuts(_fit_leaves(weights, known), known, settings)
    fused = [(run, run.fused(weights)) for run in runs]
    # The ellipsoid is sized on the cuts that are likely, and the chance in turn depends on it.
    for _ in range(2):
        weights = _fit_ellipsoid(_fit_chance(weights, fused, settings), fused, settings)
    return _fit_chance(weights, fused, settings)


def _fit_readings(weights: Calibration, runs: Sequence[Run]) -> Calibration:
    parts, truths = [], []
    for run in runs:
        shoot, observations = run.shoots(run.samples.keypoints), run.samples.observations
        at = np.nonzero(observations.used & (shoot != NO_SHOOT)[:, None])
        parts.append(observations.aligned()[at])
        scale = np.where(parts[-1].body.measured, run.conditions.depth_scale, 1)
        parts[-1].range_m[:] /= scale[:, None]
        truths.append(run.truth.keypoints[shoot[at[0]]])
    rows = np.random.default_rng(0).permutation(sum(map(len, parts)))[:_MAX_SIGHTINGS]
    seen, truth = Sightings.join(parts)[rows], np.concatenate(truths)[rows]
    exists = np.isfinite(truth[..., 0])
    error = dot(fusion.axes_of(seen, truth[:, 0] - truth[:, 1]), (seen.keypoints - truth)[:, None])
    behind_m = np.nanmean(error[:, 2], 1)
    error[:, 2] -= behind_m[:, None]
    names = "across", "along", "behind", "depth"

    def cost(logs: Floats) -> float:
        trial = replace(weights, **_named(names, np.exp(logs), 9))
        own, depth = fusion.own_sigmas(seen, trial), fusion.depth_sigma(seen, trial)
        of_points = _student(((error / own) ** 2).sum(1), np.log(own).sum(1), 3, fusion.FREEDOM)
        of_depth = _student((behind_m / depth) ** 2, np.log(depth), 1, fusion.DEPTH_FREEDOM)
        return float(of_points[exists].sum() + of_depth[seen.body.measured].sum()) / len(seen)

    best = minimize(cost, np.zeros(len(names)), bounds=[np.log([2 * LEAST, MOST / 2])] * len(names))
    return replace(weights, **_named(names, np.exp(best.x) * _IN_FUSION))


def _fit_leaves(weights: Calibration, known: _Known) -> Calibration:
    table = _table(stems.leaf_cues(known.estimate), weights.leaves)
    exists = known.grade[:, None] >= np.arange(1, len(GRADES))
    leaves = _logistic_regression(table.reshape(-1, table.shape[2]), exists.ravel(), weights.leaves)
    return replace(weights, leaves=leaves)


def _fit_cuts(weights: Calibration, known: _Known, settings: Settings) -> Calibration:
    """Remove what is systematic in the height of the cuts, then size what is left."""
    options = cut_options(known.estimate, _STILL, weights, replace(settings, cut_offset=0.0))
    # A node that the model does not believe in is never cut under.
    exists = (np.arange(len(GRADES)) <= known.grade[:, None]) & (options.exists > 0.5)
    error, axis = (options.position - known.cuts)[exists], options.axis[exists.nonzero()[0]]
    named = drop_cues(known.estimate, options.leaves / options.exists, options.internode_m)
    table, above_mm = _table(named, weights.drop_mm)[exists], 1000 * dot(error, axis)
    room_mm = 1000 * known.room_m[exists]

    def misses(trial: Floats) -> float:
        """A smooth count. A node is missed more often than invented, so the mean is not best."""
        good = expit((room_mm - np.abs(above_mm - table @ trial)) / _BLUR_MM)
        return float(trial @ trial - good.sum()) / len(good)

    drops = minimize(misses, np.zeros(table.shape[1])).x
    error = error - axis * (table @ drops)[:, None] / 1000
    variances, directions = np.linalg.eigh(known.estimate.covariance[:, 1:][exists])
    squared = (error[:, None] @ directions)[:, 0] ** 2

    sides = np.maximum(known.estimate.sides, 1)[exists.nonzero()[0], None]

    def cost(logs: Floats) -> float:
        inflation, repetition, floor_mm = np.exp(logs)
        own = variances * (inflation * sides**repetition) ** 2 + (floor_mm / 1000) ** 2
        log_scale = np.log(own).sum(1) / 2
        return float(_student((squared / own).sum(1), log_scale, 3, fusion.FREEDOM).mean())

    sizes = np.exp(minimize(cost, np.zeros(3), bounds=[(-3, 2)] * 3).x)
    sized = _named(["inflation", "repetition", "floor_mm"], sizes)
    return replace(weights, drop_mm=_named(weights.drop_mm, drops), **sized)


def chance_table(
    weights: Calibration, run: Run, estimate: Estimates, settings: Settings
) -> tuple[Floats, Bools]:
    """Return the cues of the (N, 4) cuts of a run's samples, and which of those cuts are good."""
    options = cut_options(estimate, run.unsteady, weights, settings)
    table = _table(cues(estimate, run.samples.found_score, options), weights.chance)
    grades = [np.full(len(estimate), grade) for grade in range(len(GRADES))]
    verdicts = [run.judge(options.position[:, g[0]], options.axis, g)[0] for g in grades]
    return table, np.column_stack(verdicts) == Verdict.GOOD


def _fit_chance(
    weights: Calibration, fused: Sequence[tuple[Run, Estimates]], settings: Settings
) -> Calibration:
    parts = [chance_table(weights, run, estimate, settings) for run, estimate in fused]
    table, good = (np.concatenate(each) for each in zip(*parts, strict=True))
    table, good = table.reshape(-1, table.shape[2]), good.ravel()
    first = _logistic_regression(table, good, UNFITTED.chance)
    # The weights are to be right where they decide something, and not for hopeless cuts.
    likely = expit(table @ list(first.values())) > 0.1
    return replace(weights, chance=_logistic_regression(table[likely], good[likely], first))


def _fit_ellipsoid(
    weights: Calibration, fused: Sequence[tuple[Run, Estimates]], settings: Settings
) -> Calibration:
    """Scale the covariance, so that its 95% ellipsoid holds that share of the likeliest cuts."""
    squared, chances = [], []
    for run, estimate in fused:
        cuts = place_cuts(estimate, run.samples.found_score, run.unsteady, weights, settings)
        shoot = run.judge(cuts.position, cuts.axis, cuts.taken)[1]
        error = cuts.position - Plant(run.truth, 0).best_cuts(shoot, cuts.taken)[0]
        own = dot(error, np.linalg.solve(cuts.covariance, error[..., None])[..., 0])
        squared.append(own[shoot != NO_SHOOT])
        chances.append(cuts.chance[shoot != NO_SHOOT])
    chance = np.concatenate(chances)
    count = max(np.sum(chance >= settings.min_good_cut), MIN_SAMPLES)
    likeliest = np.concatenate(squared)[np.argsort(-chance)[:count]]
    sizes = np.sqrt(np.percentile(likeliest, 95) / CHI2_95) * np.array(
        [weights.inflation, weights.floor_mm]
    )
    return replace(weights, **_named(["inflation", "floor_mm"], sizes.clip(LEAST)))


def _known(run: Run, estimate: Estimates) -> _Known:
    shoot, plant = run.shoots(estimate.keypoints), Plant(run.truth, 0)
    best = plant.best_cuts(shoot[:, None], np.arange(len(GRADES)))[0]
    room_m = length(best - run.truth.keypoints[shoot, 1:])
    return _Known(estimate, plant.grade[shoot], best, room_m)[shoot != NO_SHOOT]


def _logistic_regression(
    table: Floats, true: Bools, start: Mapping[str, float]
) -> dict[str, float]:
    first, stiffness = np.array(list(start.values())), _STIFFNESS * (table.var(0) + 1e-3)

    def cost(trial: Floats) -> tuple[float, Floats]:
        odds, pull = table @ trial, stiffness * (trial - first)
        loss = np.logaddexp(0, np.where(true, -odds, odds)).sum() + pull @ (trial - first) / 2
        return loss / len(true), ((expit(odds) - true) @ table + pull) / len(true)

    return _named(start, minimize(cost, first, jac=True, tol=1e-7).x if len(true) else first)


def _student(squared: Floats, log_scale: Floats, dimensions: int, freedom: float) -> Floats:
    """Return the negative log likelihood under Student's t, but for a constant."""
    return log_scale + (freedom + dimensions) / 2 * np.log1p(squared / freedom)


def _table(named: dict[str, Floats], names: Iterable[str]) -> Floats:
    return np.stack(np.broadcast_arrays(*(named[name] for name in names)), -1)


def _named(names: Iterable[str], weights: Iterable[float], digits: int = 3) -> dict[str, Any]:
    pairs = zip(names, weights, strict=True)
    return {name: round(float(np.clip(weight, -MOST, MOST)), digits) for name, weight in pairs}
