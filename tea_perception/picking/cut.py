"""Where on a shoot to cut."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tea_perception.core.arrays import Floats, Ints, Rows, dot, length
from tea_perception.core.grades import GRADES
from tea_perception.models.calibration import Calibration
from tea_perception.picking import stems
from tea_perception.picking.chance import Options, chance_of, log_size
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks

STALK_M = 0.01
"""As much stalk as a grower allows under a shoot's lowest node."""
_LEAST_INTERNODE_M = 0.002
_WORTH_OF_A_LEAF = 0.02
"""Of cuts whose chances are about equal, that which takes more of the shoot is made."""
_LOGISTIC_SIGMAS = 1.5
"""Makes the logistic curve that of Student's t with four degrees of freedom, nearly."""


@dataclass(frozen=True)
class Cuts(Rows):
    position: Floats
    axis: Floats
    """Along the stem, towards the tip."""
    covariance: Floats
    taken: Ints
    """The grade that the cut takes."""
    whole: Ints
    """The likeliest grade of the whole shoot."""
    chance: Floats
    """Of a good cut."""
    suits: Floats
    """The probability that the shoot has the leaves that the garden asks for."""


def place_cuts(tracks: Tracks, calibration: Calibration, settings: Settings) -> Cuts:
    """Cut under the standard's node, or without one, under that whose cut is likeliest good."""
    options = cut_options(tracks, stems.usual_axis(tracks), calibration, settings)
    rows, chance = np.arange(len(tracks)), chance_of(tracks, options, calibration)
    bonus = _WORTH_OF_A_LEAF * np.arange(len(GRADES)) * (chance >= settings.min_good_cut)
    taken = (chance + bonus).argmax(1)
    if settings.pick_standard:
        taken[:] = GRADES.index(settings.pick_standard)
    whole = (options.leaves.cumsum(1) < 0.5).sum(1)
    suits = (options.exists if settings.trim else options.leaves)[rows, taken]
    return Cuts(
        position=options.position[rows, taken],
        axis=options.axis,
        covariance=options.covariance[rows, taken] * calibration.ellipsoid**2,
        taken=taken,
        whole=whole if settings.pick_standard else np.maximum(whole, taken),
        chance=chance[rows, taken],
        suits=suits if settings.pick_standard else np.ones(len(rows)),
    )


def cut_options(
    tracks: Tracks, usual_axis: Floats, weights: Calibration, settings: Settings
) -> Options:
    """Aim under each node, at the middle of the stretch of stem in which a cut is good.

    That ends at the next node if there is one, and else after the stalk that a grower allows.
    """
    leaves = stems.leaf_probabilities(tracks.evidence, weights)
    axis, nodes = stems.axes(tracks, usual_axis, weights), tracks.places.keypoints[:, 1:]
    covariance = stems.node_covariance(tracks, axis, weights)
    exists = leaves[:, ::-1].cumsum(1)[:, ::-1]
    is_last = leaves / np.maximum(exists, 1e-12)
    stalk = max(STALK_M, 2 * settings.cut_offset)
    internode = np.full(leaves.shape, stalk)
    internode[:, :-1] = dot(nodes[:, :-1] - nodes[:, 1:], axis[:, None]).clip(
        min=_LEAST_INTERNODE_M
    )
    middle = np.minimum((is_last * stalk + (1 - is_last) * internode) / 2, stalk)
    cues = drop_cues(tracks, exists, is_last, internode)
    drop = sum(weights.drop_mm[name] * cue for name, cue in cues.items()) / 1000
    least = np.minimum(settings.cut_offset, np.where(is_last > 0.5, np.inf, internode / 2))
    offset = np.maximum(middle + drop, least)

    along = np.einsum("ni,ngij,nj->ng", axis, covariance, axis)
    across = np.einsum("ngii->ng", covariance) - along
    steepness, below = _LOGISTIC_SIGMAS / np.sqrt(along), offset - drop

    def within(stretch: Floats | float) -> Floats:
        return expit(steepness * below) - expit(steepness * (below - stretch))

    return Options(
        position=nodes - axis[:, None] * offset[..., None],
        axis=axis,
        covariance=covariance,
        leaves=leaves,
        exists=exists,
        is_last=is_last,
        in_stretch=is_last * within(stalk) + (1 - is_last) * within(internode),
        in_reach=1 - (1 + settings.tool_tolerance**2 / (2 * across)) ** -2,
        internode_m=internode,
    )


def drop_cues(
    tracks: Tracks, exists: Floats, is_last: Floats, internode_m: Floats
) -> dict[str, Floats]:
    """Return the signs, each to be broadcast to (N, 4), that a network puts a node high or low."""
    above_m = length(np.diff(tracks.places.keypoints, axis=1))
    return {
        **dict(zip(GRADES, np.eye(len(GRADES)), strict=True)),
        "lowest": is_last,
        "doubt": 1 - exists,
        "spread": log_size(tracks.evidence.spread_m[:, 1:], 0.0015),
        "above": log_size(above_m, 0.01),
        "below": (1 - is_last) * log_size(internode_m, 0.008),
        "bud_length": log_size(above_m[:, :1], 0.015),
    }
