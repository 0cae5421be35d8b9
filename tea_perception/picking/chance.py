"""The chance that a cut is good: what geometry says, corrected by fitted weights on other cues."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from tea_perception.core.arrays import Floats, Rows, length
from tea_perception.core.grades import GRADES
from tea_perception.models.calibration import Calibration
from tea_perception.picking.stems import chords
from tea_perception.tracking.tracks import Tracks

_SUREST = 0.995


@dataclass(frozen=True)
class Options(Rows):
    """The cut under each of the four nodes of N shoots. Arrays are (N, 4, ...), but for `axis`."""

    position: Floats
    axis: Floats
    covariance: Floats
    leaves: Floats
    """The probability that this node is the shoot's lowest."""
    exists: Floats
    """That the shoot has it."""
    is_last: Floats
    """That it is the lowest, if the shoot has it."""
    in_stretch: Floats
    """That the blade then passes under it, and over the next."""
    in_reach: Floats
    """That the stem is within the tool's tolerance."""
    internode_m: Floats


def cues(tracks: Tracks, options: Options) -> dict[str, Floats]:
    """Return each cue, to be broadcast to (N, 4).

    All are bounded, so that a shoot unlike any in the fit cannot get a wild chance from one.
    """
    evidence, places = tracks.evidence, tracks.places
    of_shoot = {
        "score": np.log(evidence.score.clip(0.05)),
        "best_score": np.log(evidence.best_score.clip(0.05)),
        # In wind, only the latest views say where a shoot is.
        "views": np.log(evidence.views) * places.stillness,
        "hit_rate": tracks.hit_rate,
        "covered": evidence.covered,
        "crowded": evidence.crowded,
        "support": evidence.support,
        "depth_misfit": np.log1p(places.depth_misfit),
        "top_misfit": np.log1p(places.misfit[:, :2].mean(1)),
        "top_visible": evidence.visible[:, :2].mean(1),
        "bud_length": log_size(length(places.keypoints[:, 0] - tracks.bud), 0.015),
        "length": log_size(length(chords(tracks)), 0.03),
        "sureness": options.leaves.max(1),
    }
    geometry = options.exists * options.in_stretch * options.in_reach
    # Where the network is unsure of most shoots, those that it is sure of fail more often too.
    spreads_m = evidence.spread_m[tracks.confirmed | ~tracks.confirmed.any(), 1]
    usual_spread_m = np.median(spreads_m) if len(tracks) else 0.0
    return {
        "bias": np.ones(1),
        "bush": log_size(np.full(1, usual_spread_m), 0.0015),
        "geometry": logit(geometry.clip(1 - _SUREST, _SUREST)),
        "exists": np.log(options.exists.clip(0.05)),
        "lowest": options.leaves,
        "in_reach": np.log(options.in_reach.clip(0.05)),
        "visible": evidence.visible[:, 1:],
        "spread": log_size(evidence.spread_m[:, 1:], 0.0015),
        "misfit": np.log1p(places.misfit[:, 1:]),
        "internode": (options.exists - options.leaves) * log_size(options.internode_m, 0.008),
        **dict(zip(GRADES[1:], np.eye(len(GRADES))[1:], strict=True)),
        **{name: cue[:, None] for name, cue in of_shoot.items()},
    }


def chance_of(tracks: Tracks, options: Options, calibration: Calibration) -> Floats:
    """Return (N, 4)."""
    return expit(sum(calibration.chance[name] * cue for name, cue in cues(tracks, options).items()))


def log_size(metres: Floats, typical_m: float) -> Floats:
    """Return a cue for a length: 0 where it is typical, and bounded."""
    return np.log((metres / typical_m).clip(1 / 3, 3))
