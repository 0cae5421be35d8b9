"""Fitting a model's calibration to simulated recordings, whose truth is known.

Each stage fits a few weights by likelihood, in the order in which the pipeline uses them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.special import expit

from tea_perception.core.arrays import Floats, Ints, Rows, dot, length, unit
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.detection.detector import Detector
from tea_perception.evaluation.matching import Matches
from tea_perception.evaluation.passes import Moment, Pass, Seen
from tea_perception.evaluation.scoring import CHI2_95, Score, score
from tea_perception.evaluation.verdicts import NO_SHOOT, Verdict
from tea_perception.locating import uncertainty
from tea_perception.models.calibration import FIRST_CALIBRATION, LEAST, MOST, Calibration
from tea_perception.picking import stems
from tea_perception.picking.chance import cues
from tea_perception.picking.cut import cut_options, drop_cues
from tea_perception.settings import Settings
from tea_perception.simulation.truth import FILE_NAME, FRAME_ID, Truth
from tea_perception.sources.opening import open_source
from tea_perception.tracking.tracks import Tracks

MAX_FRAMES = 1000
"""All are held in memory, at 6.5 MB each at 1280×720."""
MIN_SAMPLES = 50
_MAX_SAMPLES = 4000
"""More only take longer: a stage has about ten weights."""
_SHARED_DEPTHS = (0.05, 0.3, 1.0)
_CUT_FREEDOM = 4.0
_CUE_PRIOR = 0.3
"""σ of a cue's weight before any data, in log odds for one σ of the cue."""
_GOOD_SIGNS = ("visible", "top_visible", "score", "best_score", "support", "hit_rate")
"""These cues never lower the chance. Left free, they come to stand for the simulated plant."""
_DROP_PRIOR_MM = 2.0
_SIGHTINGS_A_SHOOT = 8
"""About so many samples of a track are worth one independent one."""
_MIN_PICKS = 100
"""The ellipsoid is sized on the listed picks, or on this many of the best if they are fewer."""


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    frames: int
    before: Score
    after: Score


@dataclass(frozen=True)
class _Known(Rows):
    """Tracks of true shoots."""

    tracks: Tracks
    usual_axis: Floats
    grade: Ints
    bud: Floats
    cuts: Floats
    axes: Floats
    """Both are (N, 4, 3): the best cut of each grade."""


def fit(detector: Detector, recordings: Sequence[Path], settings: Settings) -> Fit:
    settings = replace(settings, target_frame=FRAME_ID)
    passes = _detected(recordings, detector, settings)
    fitted = fit_passes(passes, settings)
    before, after = (
        score([each.harvest(calibration, settings) for each in passes])
        for calibration in (detector.info.calibration or FIRST_CALIBRATION, fitted)
    )
    return Fit(fitted, sum(len(each.frames) for each in passes), before, after)


def fit_passes(passes: Sequence[Pass], settings: Settings) -> Calibration:
    """Return the calibration of whatever made the detections, whichever it had before."""
    weights = _fit_sightings(FIRST_CALIBRATION, Seen.join([each.seen() for each in passes]))
    weights = _fit_tracking(weights, passes)
    moments = [m for each in passes for m in (*each.follow(weights)[0], *each.glance(weights))]
    known = _known(moments)
    weights = _fit_cuts(_fit_axes(_fit_leaves(weights, known), known), known, settings)
    return _fit_ellipsoid(_fit_chance(weights, moments, settings), passes, settings)


def _fit_sightings(weights: Calibration, seen: Seen) -> Calibration:
    seen = seen[_sample(len(seen))]
    sightings, exists = seen.sightings, np.isfinite(seen.keypoints[..., 0])
    offset = seen.keypoints - sightings.eye[:, None]
    across_rad = length(unit(offset) - sightings.rays)
    behind_m = length(offset) - sightings.range_m / seen.depth_scale[:, None]

    def cost(trial: Calibration) -> float:
        across, along = uncertainty.sigmas(trial, sightings)
        miss = (behind_m - trial.behind_mm / 1000) / along
        of_depth = _surprise(miss**2, np.log(along), 1, uncertainty.DEPTH_FREEDOM)
        of_bearing = _surprise(
            (across_rad / across) ** 2, 2 * np.log(across), 2, uncertainty.BEARING_FREEDOM
        )
        return float((of_bearing + of_depth * sightings.has_depth[:, None])[exists].mean())

    names = "across along scatter score unseen covered crowded absent unsupported_mm behind_mm"
    return _minimised(cost, weights, names.split())


def _fit_tracking(weights: Calibration, passes: Sequence[Pass]) -> Calibration:
    """Find the scatter of still air, then the trust in depth that puts the buds nearest."""
    still = [each for each in passes if not each.truth.sway.any()]
    if still:
        calm = np.median([each.follow(replace(weights, calm=MOST))[1] for each in still])
        weights = replace(weights, calm=round(float(np.clip(calm, LEAST, MOST)), 3))

    def miss_m(trial: Calibration) -> float:
        known = _known([moment for each in passes for moment in each.follow(trial)[0]])
        return float(np.median(length(known.tracks.bud - known.bud)))

    return min((replace(weights, shared_depth=share) for share in _SHARED_DEPTHS), key=miss_m)


def _fit_leaves(weights: Calibration, known: _Known) -> Calibration:
    def cost(trial: Calibration) -> float:
        leaves = stems.leaf_probabilities(known.tracks.evidence, trial)
        return -float(np.log(leaves[np.arange(len(known)), known.grade] + 1e-3).mean())

    return _minimised(cost, weights, ["covered_leaf", "leaves"])


def _fit_axes(weights: Calibration, known: _Known) -> Calibration:
    def cost(trial: Calibration) -> float:
        axes = stems.axes(known.tracks, known.usual_axis, trial)
        return float(length(axes - known.axes[:, -1]).mean())

    return _minimised(cost, weights, ["upright", "upright_if_short"])


def _fit_cuts(weights: Calibration, known: _Known, settings: Settings) -> Calibration:
    """Remove what is systematic in the height of the cuts, then size what is left."""
    weights, settings = replace(weights, drop_mm={}), replace(settings, cut_offset=0.0)
    options = cut_options(known.tracks, known.usual_axis, weights, settings)
    # A node that the model does not believe in is never cut under.
    exists = (np.arange(len(GRADES)) <= known.grade[:, None]) & (options.exists > 0.5)
    error, axis = (options.position - known.cuts)[exists], options.axis[exists.nonzero()[0]]
    named = drop_cues(known.tracks, options.exists, options.is_last, options.internode_m)
    table, above_mm = _table(named, weights.drop_mm)[exists], 1000 * dot(error, axis)
    scale_mm = 1000 * np.sqrt(np.einsum("ni,nij,nj->n", axis, options.covariance[exists], axis))
    prior = np.eye(table.shape[1]) * np.sqrt(_SIGHTINGS_A_SHOOT) / _DROP_PRIOR_MM
    drops = least_squares(
        lambda trial: np.r_[(table @ trial - above_mm) / scale_mm, prior @ trial],
        np.zeros(table.shape[1]),
        loss="cauchy",
    ).x
    error = error - axis * (table @ drops)[:, None] / 1000

    def cost(trial: Calibration) -> float:
        covariance = stems.node_covariance(known.tracks, options.axis, trial)[exists]
        squared = dot(error, np.linalg.solve(covariance, error[..., None])[..., 0])
        return float(
            _surprise(squared, np.linalg.slogdet(covariance)[1] / 2, 3, _CUT_FREEDOM).mean()
        )

    weights = replace(weights, drop_mm=_named(weights.drop_mm, drops))
    return _minimised(cost, weights, ["inflation", "repetition", "misfit", "stem", "floor_mm"])


def _fit_chance(weights: Calibration, moments: Sequence[Moment], settings: Settings) -> Calibration:
    """A logistic regression of the verdicts on the cues, which starts from geometry alone."""
    rows, verdicts = [], []
    for moment in moments:
        tracks = moment.tracks
        options = cut_options(tracks, moment.usual_axis, weights, settings)
        shoot, grade = np.nonzero(options.exists > 0.1)
        rows.append(_table(cues(tracks, options), weights.chance)[shoot, grade])
        verdicts.append(
            moment.plant.judge(options.position[shoot, grade], options.axis[shoot], grade)[0]
        )
    table, good = np.concatenate(rows), np.concatenate(verdicts) == Verdict.GOOD
    start = np.array([float(name == "geometry") for name in weights.chance])
    stiffness = _SIGHTINGS_A_SHOOT * (table.var(0) + 1e-3) / _CUE_PRIOR**2

    def cost(trial: Floats) -> tuple[float, Floats]:
        odds, pull = table @ trial, stiffness * (trial - start)
        surprise = np.logaddexp(0, np.where(good, -odds, odds)).sum() + pull @ (trial - start) / 2
        return surprise / len(good), ((expit(odds) - good) @ table + pull) / len(good)

    bounds = [(0 if name in _GOOD_SIGNS else None, None) for name in weights.chance]
    best = minimize(cost, start, jac=True, bounds=bounds, tol=1e-10).x
    return replace(weights, chance=_named(weights.chance, best))


def _fit_ellipsoid(weights: Calibration, passes: Sequence[Pass], settings: Settings) -> Calibration:
    for least in settings.min_good_cut, settings.min_good_cut * 2 / 3, 0.0:
        trial = replace(settings, min_good_cut=least)
        picks = Matches.join([each.harvest(weights, trial).matches for each in passes])
        if len(picks := picks[picks.shoot != NO_SHOOT]) >= _MIN_PICKS:
            break
    if not len(picks):
        return weights
    factor = weights.ellipsoid * np.sqrt(np.percentile(picks.mahalanobis2, 95) / CHI2_95)
    return replace(weights, ellipsoid=round(float(np.clip(factor, LEAST, MOST)), 3))


def _known(moments: Iterable[Moment]) -> _Known:
    parts = []
    for moment in moments:
        shoot, plant = moment.shoot, moment.plant
        usual = np.tile(moment.usual_axis, (len(shoot), 1))
        best = plant.best_cuts(shoot[:, None], np.arange(len(GRADES)))
        known = _Known(moment.tracks, usual, plant.grade[shoot], plant.stems[shoot, 1], *best)
        parts.append(known[shoot != NO_SHOOT])
    known = _Known.join(parts)
    return known[_sample(len(known))]


def _sample(count: int) -> Ints:
    if count < MIN_SAMPLES:
        raise InputError(
            f"the model finds true shoots only {count} times in these recordings, and a fit needs "
            f"{MIN_SAMPLES}. Add recordings, or see why with `tea-perception pick`."
        )
    return np.random.default_rng(0).permutation(count)[:_MAX_SAMPLES]


def _surprise(squared: Floats, log_scale: Floats, dimensions: int, freedom: float) -> Floats:
    """Return the negative log likelihood under Student's t, but for a constant."""
    return log_scale + (freedom + dimensions) / 2 * np.log1p(squared / freedom)


def _minimised(
    cost: Callable[[Calibration], float], start: Calibration, names: list[str]
) -> Calibration:
    """Return the calibration with those fields at their least cost."""
    least = {spec.name: spec.metadata.get("least", LEAST) for spec in fields(start)}
    values = {name: getattr(start, name) for name in names}
    keys = [(n, key) for n, v in values.items() for key in (v if isinstance(v, dict) else [None])]

    def calibration(vector: Floats) -> Calibration:
        changes: dict[str, Any] = {}
        for (name, key), weight in zip(keys, vector.tolist(), strict=True):
            changes[name] = weight if key is None else changes.get(name, {}) | {key: weight}
        return replace(start, **changes)

    first = [values[name] if key is None else values[name][key] for name, key in keys]
    bounds = [(least[name], MOST) for name, _ in keys]
    best = minimize(lambda v: cost(calibration(v)), first, bounds=bounds, options={"ftol": 1e-6})
    return calibration(best.x.round(3))


def _table(named: dict[str, Floats], names: Iterable[str]) -> Floats:
    return np.stack(np.broadcast_arrays(*(named[name] for name in names)), -1)


def _named(names: Iterable[str], weights: Iterable[float]) -> dict[str, float]:
    return {
        n: round(float(np.clip(w, -MOST, MOST)), 3) for n, w in zip(names, weights, strict=True)
    }


def _detected(recordings: Iterable[Path], detector: Detector, settings: Settings) -> list[Pass]:
    passes, room = [], MAX_FRAMES
    for folder, truth in [(folder, _truth_in(folder)) for folder in recordings]:
        frames = list(islice(open_source(folder, settings), room + 1))
        if (room := room - len(frames)) < 0:
            raise InputError(f"the recordings are over the limit of {MAX_FRAMES:,} frames in all")
        shoots = [detector(frame.rgb, settings.threshold) for frame in frames]
        passes.append(Pass(frames, shoots, truth, settings))
    return passes


def _truth_in(folder: Path) -> Truth:
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder} has no {FILE_NAME}; name a folder that `simulate` wrote")
    return Truth.read(folder)
