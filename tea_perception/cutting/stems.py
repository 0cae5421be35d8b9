"""What a shoot's estimate says of its stem: how many leaves, which way, and how surely placed."""

import numpy as np
from scipy.special import expit, logit

from tea_perception.core.arrays import Floats, unit
from tea_perception.core.grades import GRADES
from tea_perception.models.calibration import Calibration
from tea_perception.tracking.fusion import Estimates

_SUREST = 0.995


def log_odds(probability: Floats) -> Floats:
    """Return a cue for a probability. It is bounded."""
    return logit(probability.clip(1 - _SUREST, _SUREST))


def leaf_cues(estimate: Estimates) -> dict[str, Floats]:
    """Return each cue, to be broadcast to (N, 3). Leaves get hidden, and are seldom invented."""
    return {
        "shown": log_odds(estimate.shown[:, 1:]),
        "best_shown": log_odds(estimate.best_shown[:, 1:]),
        **dict(zip(GRADES[1:], np.eye(len(GRADES) - 1), strict=True)),
    }


def leaves_exist(estimate: Estimates, calibration: Calibration) -> Floats:
    """Return (N, 4): the probability that each shoot has at least 0, 1, 2 and 3 leaves."""
    odds = sum(calibration.leaves[name] * cue for name, cue in leaf_cues(estimate).items())
    return np.minimum.accumulate(np.column_stack([np.ones(len(estimate)), expit(odds)]), 1)


def axes(estimate: Estimates, exists: Floats) -> Floats:
    """Return (N, 3): the mean direction from each node that a shoot has to its tip.

    That is far steadier than the few pixels of one internode.
    """
    chords = estimate.keypoints[:, :1] - estimate.keypoints[:, 1:]
    return unit((exists[:, None] @ chords)[:, 0] + 1e-12)


def node_covariance(estimate: Estimates, calibration: Calibration, unsteady: Floats) -> Floats:
    """Return (N, 4, 3, 3), with the (3, 3) covariance of how far a shoot is from its rest."""
    floor = (calibration.floor_mm / 1000) ** 2 * np.eye(3) + unsteady
    factor = calibration.inflation * np.maximum(estimate.sides, 1) ** calibration.repetition
    return estimate.covariance[:, 1:] * factor[:, None, None, None] ** 2 + floor
