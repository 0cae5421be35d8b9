"""What a shoot's track says of its stem: how many leaves, which way, and how surely placed."""

import numpy as np
from scipy.special import softmax

from tea_perception.core.arrays import Floats, length, outer, unit
from tea_perception.core.grades import GRADES
from tea_perception.models.calibration import Calibration
from tea_perception.tracking.evidence import Evidence
from tea_perception.tracking.tracks import Tracks

_LEAVES = np.arange(len(GRADES), dtype=float)


def leaf_probabilities(evidence: Evidence, weights: Calibration) -> Floats:
    """Return (N, 4): the probability that each shoot has that many leaves in all."""
    odds = (weights.leaf + weights.covered_leaf * evidence.covered)[:, None] * _LEAVES
    odds = odds + [weights.leaves.get(grade, 0.0) for grade in GRADES]
    for votes in "votes", "sure_votes", "best_votes":
        odds = odds + weights.leaves[votes] * getattr(evidence, votes)
    return softmax(odds, 1) if len(odds) else odds


def chords(tracks: Tracks) -> Floats:
    """Return (N, 3): from each shoot's lowest node to its tip.

    That gives a far steadier direction than the few pixels of one internode.
    """
    keypoints, lowest = tracks.places.keypoints, tracks.evidence.votes.argmax(1) + 1
    return keypoints[:, 0] - keypoints[np.arange(len(tracks)), lowest]


def usual_axis(tracks: Tracks) -> Floats:
    """Return the way in which the shoots grow. It needs no gravity, so any frame will do."""
    return unit(tracks.evidence.score @ unit(chords(tracks)))


def axes(tracks: Tracks, usual: Floats, weights: Calibration) -> Floats:
    """Return (N, 3): each stem's own direction, drawn to the usual one as far as it is unsure."""
    chord = chords(tracks)
    sigma_m = np.sqrt(np.einsum("nkii->n", tracks.places.covariance[:, :2]))
    pull = weights.upright + weights.upright_if_short * sigma_m / np.maximum(length(chord), 1e-3)
    return unit(unit(chord) + pull[:, None] * usual)


def node_covariance(tracks: Tracks, axis: Floats, weights: Calibration) -> Floats:
    """Return (N, 4, 3, 3): the scale of each node's error, with what the views have in common."""
    places = tracks.places
    factor = (
        places.views[:, 1:] ** weights.repetition * (1 + places.misfit[:, 1:]) ** weights.misfit
    )
    along_stem = outer(axis[:, None] * (weights.stem * tracks.evidence.spread_m[:, 1:, None]))
    floor = (weights.floor_mm / 1000) ** 2 + tracks.sway
    covariance = places.covariance[:, 1:] * (weights.inflation * factor)[..., None, None] ** 2
    return covariance + along_stem + floor[:, None, None, None] * np.eye(3)
