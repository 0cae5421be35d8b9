"""Solving the hand-eye problem as far as the motion allows, with honest uncertainty."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from tea_perception.core.arrays import Bools, Floats, length
from tea_perception.setup_check.hand_eye import NO_ERRORS, TIME_OFFSET, UNKNOWNS, Problem

PLAUSIBLE = np.array([*[0.03] * 3, *[np.radians(5)] * 3, 0.1, 0.1])
"""The size of each error in a rough set-up. It is the unit in which unknowns are compared."""
_LEAST_SIGMA = np.array([*[0.0002] * 3, *[np.radians(0.02)] * 3, 0.0005, 0.001])
"""Errors of matching and depth that all views share, and that no scatter shows."""
_LEAST_EFFECT_M = 0.001
"""An error of plausible size must move the bush by this much to count as observed."""
_MAX_UNSEEN_SHARE, _WHOLLY_UNSEEN_SHARE = 0.3, 0.95
"""Of an unknown, that lies in the directions which the motion hides."""
_LEAST_NOISE_M = 2e-5
_OUTLIER = 2.0
"""A residual of more than so many σ counts for less."""
_MAD_TO_SIGMA = 1.4826
_BLOCKS = 10
_STEPS = np.diag(np.where(np.arange(UNKNOWNS) == TIME_OFFSET, 5.0, 0.1))
"""Of the derivatives that decide what is observed. Over a shorter time, noise passes for speed."""


@dataclass(frozen=True, eq=False)
class Fit:
    errors: Floats
    """(8,). In each direction that the motion hides, they are as at the start."""
    sigma: Floats
    """(8,). NaN where it is not observed."""
    covariance: Floats
    """(8, 8), of the part of the errors that the motion shows."""

    @classmethod
    def unobserved(cls, start: Floats = NO_ERRORS) -> "Fit":
        return cls(start, np.full(UNKNOWNS, np.nan), np.zeros((UNKNOWNS, UNKNOWNS)))


def fit(problem: Problem, start: Floats, guess: Floats) -> Fit:
    """Solve from `guess`, and leave `start` alone in each direction that the motion hides."""
    unrestricted = _solve(problem, guess, np.eye(UNKNOWNS))[0]
    noise_m = np.median(length(problem.residuals_m(unrestricted)))
    seen, unseen = _observable(problem, guess, max(_LEAST_EFFECT_M, float(noise_m) / 2))
    unseen_share = np.sqrt(np.sum(unseen**2, 0))
    observed = unseen_share < _MAX_UNSEEN_SHARE
    if not len(seen):
        return Fit.unobserved(start)
    guess = start + PLAUSIBLE * (seen.T @ seen @ ((guess - start) / PLAUSIBLE))
    errors, jacobian, residuals = _solve(problem, guess, seen)
    covariance = seen.T @ _covariance(problem.seconds, jacobian, residuals) @ seen
    variance = np.diag(covariance) + unseen_share**2
    sigma = np.hypot(PLAUSIBLE * np.sqrt(variance), _LEAST_SIGMA)
    errors = np.where(unseen_share < _WHOLLY_UNSEEN_SHARE, errors, start)
    return Fit(
        errors, np.where(observed, sigma, np.nan), covariance * np.outer(PLAUSIBLE, PLAUSIBLE)
    )


def _observable(problem: Problem, at: Floats, least_m: float) -> tuple[Floats, Floats]:
    """Return as rows the directions of error that move the bush by `least_m`, and the others."""
    effects = [
        (problem.residuals_m(at + PLAUSIBLE * step) - problem.residuals_m(at - PLAUSIBLE * step))
        / (2 * step.max())
        for step in _STEPS
    ]
    _, sizes, directions = np.linalg.svd(np.reshape(effects, (UNKNOWNS, -1)).T, full_matrices=False)
    shown = sizes / np.sqrt(len(problem.seconds)) > least_m
    return directions[shown], directions[~shown]


def _solve(problem: Problem, at: Floats, directions: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the errors, and there the weighted (N, 6, K) Jacobian and (N, 6) residuals."""
    noise_m = np.full(6, _LEAST_EFFECT_M)

    def residuals(amounts: Floats) -> Floats:
        weighted = problem.residuals_m(at + PLAUSIBLE * (amounts @ directions)) / noise_m
        # A weak prior keeps what the motion hides from running away.
        return np.append(weighted, amounts)

    amounts = np.zeros(len(directions))
    for _ in range(3):
        result = least_squares(residuals, amounts, loss="soft_l1", f_scale=_OUTLIER, max_nfev=20)
        amounts, misses = result.x, result.fun[: -len(directions)].reshape(-1, 6)
        noise_m = np.maximum(_MAD_TO_SIGMA * np.median(np.abs(misses), 0) * noise_m, _LEAST_NOISE_M)
    jacobian = result.jac[: misses.size].reshape(*misses.shape, -1)
    # SciPy scales the Jacobian by the loss's curvature; these residuals give its gradient.
    gradient = misses * (1 + (misses / _OUTLIER) ** 2) ** 0.25
    return at + PLAUSIBLE * (amounts @ directions), jacobian, gradient


def _covariance(seconds: Floats, jacobian: Floats, residuals: Floats) -> Floats:
    """By a jackknife over stretches of time: neighbouring views share their wind and noise."""

    def solved(rows: Bools) -> tuple[Floats, Floats]:
        slopes = jacobian[rows].reshape(-1, jacobian.shape[2])
        inverse = np.linalg.inv(slopes.T @ slopes + np.eye(slopes.shape[1]))
        return inverse @ slopes.T @ residuals[rows].ravel(), inverse

    block = np.digitize(seconds, np.quantile(seconds, np.arange(1, _BLOCKS) / _BLOCKS))
    steps = np.array([solved((block != left_out).all(1))[0] for left_out in range(_BLOCKS)])
    steps -= steps.mean(0)
    return steps.T @ steps + solved(np.ones(len(seconds), bool))[1]
