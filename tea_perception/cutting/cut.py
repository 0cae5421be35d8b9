"""Where on a shoot to cut."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tea_perception.core.arrays import Floats, Ints, Rows, dot, length
from tea_perception.core.grades import GRADES
from tea_perception.cutting import stems
from tea_perception.cutting.chance import Options, chance_of, cues, log_size
from tea_perception.models.calibration import Calibration
from tea_perception.settings import Settings
from tea_perception.tracking.fusion import Estimates

_STALK_M = 0.01
"""As much stalk as a grower allows under a shoot's lowest node."""
_LEAST_INTERNODE_M = 0.002
_WORTH_OF_A_LEAF = 0.02
"""Of cuts whose chances are about equal, that which takes more of the shoot is made."""
_STEEPNESS = 1.5
"""Of the logistic curve that is an error's distribution, in a σ that is sized for its tails."""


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


def place_cuts(
    estimate: Estimates,
    found_score: Floats,
    unsteady: Floats,
    calibration: Calibration,
    settings: Settings,
) -> Cuts:
    """Cut under the standard's node, or without one, under that whose cut is likeliest good."""
    options, rows = cut_options(estimate, unsteady, calibration, settings), np.arange(len(estimate))
    chance = chance_of(cues(estimate, found_score, options), calibration)
    bonus = _WORTH_OF_A_LEAF * np.arange(len(GRADES)) * (chance >= settings.min_good_cut)
    taken = (chance + bonus).argmax(1)
    if settings.pick_standard:
        taken[:] = GRADES.index(settings.pick_standard)
    whole = (options.exists[:, 1:] > 0.5).sum(1)
    suits = (options.exists if settings.trim else options.leaves)[rows, taken]
    return Cuts(
        position=options.position[rows, taken],
        axis=options.axis,
        covariance=options.covariance[rows, taken],
        taken=taken,
        whole=whole if settings.pick_standard else np.maximum(whole, taken),
        chance=chance[rows, taken],
        suits=suits if settings.pick_standard else np.ones(len(rows)),
    )


def cut_options(
    estimate: Estimates, unsteady: Floats, calibration: Calibration, settings: Settings
) -> Options:
    """Aim under each node, at the middle of the stretch of stem in which a cut is good.

    That ends at the next node if there is one, and else after the stalk that a grower allows.
    `unsteady` is the (3, 3) covariance of how far a shoot is from where the map has it.
    """
    exists, nodes = stems.leaves_exist(estimate, calibration), estimate.keypoints[:, 1:]
    axis, leaves = stems.axes(estimate, exists), -np.diff(exists, append=0)
    covariance = stems.node_covariance(estimate, calibration, unsteady)
    is_last = leaves / np.maximum(exists, 1e-12)
    stalk = max(_STALK_M, 2 * settings.cut_offset)
    internode = np.full(leaves.shape, stalk)
    internode[:, :-1] = dot(nodes[:, :-1] - nodes[:, 1:], axis[:, None])
    internode = internode.clip(min=_LEAST_INTERNODE_M)
    middle = np.minimum((is_last * stalk + (1 - is_last) * internode) / 2, stalk)
    named = drop_cues(estimate, is_last, internode)
    drop = sum(calibration.drop_mm[name] * cue for name, cue in named.items()) / 1000
    least = np.minimum(settings.cut_offset, np.where(is_last > 0.5, np.inf, internode / 2))
    below = np.maximum(middle, least)

    along = np.einsum("ni,ngij,nj->ng", axis, covariance, axis)
    across = np.einsum("ngii->ng", covariance) - along
    steepness = _STEEPNESS / np.sqrt(along)

    def within(stretch: Floats | float) -> Floats:
        return expit(steepness * below) - expit(steepness * (below - stretch))

    in_stretch = is_last * within(stalk) + (1 - is_last) * within(internode)
    return Options(
        position=nodes - axis[:, None] * (below + drop)[..., None],
        axis=axis,
        covariance=covariance,
        exists=exists,
        leaves=leaves,
        in_place=in_stretch * (1 - (1 + settings.tool_tolerance**2 / across) ** -2),
        internode_m=internode,
    )


def drop_cues(estimate: Estimates, is_last: Floats, internode_m: Floats) -> dict[str, Floats]:
    """Return the signs, each to be broadcast to (N, 4), that a network puts a node high or low."""
    return {
        **dict(zip(GRADES, np.eye(len(GRADES)), strict=True)),
        "lowest": is_last,
        "spread": log_size(estimate.spread_m[:, 1:], 0.001),
        "above": log_size(length(np.diff(estimate.keypoints, axis=1)), 0.01),
        "below": (1 - is_last) * internode_m.clip(max=0.02) / 0.008,
    }
