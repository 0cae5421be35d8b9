"""The chance that a cut is good: what geometry says, corrected by fitted weights on other cues."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tea_perception.core.arrays import Floats, Rows, length
from tea_perception.core.grades import GRADES
from tea_perception.cutting.stems import log_odds
from tea_perception.models.calibration import Calibration
from tea_perception.tracking.fusion import Estimates


@dataclass(frozen=True)
class Options(Rows):
    """The cut under each of the four nodes of N shoots. Arrays are (N, 4, ...), but for `axis`."""

    position: Floats
    axis: Floats
    covariance: Floats
    exists: Floats
    """The probability that the shoot has this node."""
    leaves: Floats
    """That it is the shoot's lowest."""
    in_place: Floats
    """That the blade meets the stem under it and over the next, if the shoot has it."""
    internode_m: Floats


def cues(estimate: Estimates, found_score: Floats, options: Options) -> dict[str, Floats]:
    """Return each cue, to be broadcast to (N, 4).

    All are bounded, so that a shoot unlike any in the fit cannot get a wild chance from one.
    """
    span_m = length(estimate.keypoints[:, 0] - estimate.keypoints[:, 2])
    of_shoot = {
        "parallax": np.sqrt(estimate.parallax),
        "score": estimate.score,
        "best_score": log_odds(estimate.best_score),
        "found_score": np.log(found_score.clip(0.05)),
        "depth": estimate.depth_share,
        "span": log_size(span_m, 0.02),
    }
    return {
        "bias": np.ones(1),
        "geometry": log_odds(options.exists * options.in_place),
        "exists": np.log(options.exists.clip(0.01)),
        "miss": np.log1p(estimate.miss_m[:, 1:] / 0.0005),
        # An internode that is long for its shoot may have a node that no view showed.
        "internode": (options.exists - options.leaves) * log_size(options.internode_m, 0.008),
        **dict(zip(GRADES[1:3], np.eye(len(GRADES))[1:3], strict=True)),
        **{name: cue[:, None] for name, cue in of_shoot.items()},
    }


def chance_of(named_cues: dict[str, Floats], calibration: Calibration) -> Floats:
    """Return (N, 4)."""
    return expit(sum(calibration.chance[name] * cue for name, cue in named_cues.items()))


def log_size(metres: Floats, typical_m: float) -> Floats:
    """Return a cue for a length: 0 where it is typical, and bounded."""
    return np.log((metres / typical_m).clip(1 / 4, 4))
