"""From all readings of a shoot to its nodes, their covariance, and the evidence for its leaves.

A reading gives five points. Each errs by itself: across the stem, along it, and along the ray. All
five also err together, by the depth of the body and by the wind. With those shared errors
eliminated, the shape comes from every view, and the place is the shoot's rest. One view is no
special case: its depth then stands in for the other views.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Floats, Rows, cross, dot, outer, unit
from tea_perception.core.grades import KEYPOINTS
from tea_perception.locating.sightings import Sightings
from tea_perception.models.calibration import Calibration
from tea_perception.tracking.observations import SAME_SIDE_RAD, Observations

FREEDOM, DEPTH_FREEDOM = 3.0, 2.0
"""Of Student's t. Depth has the longer tail, since it is often that of another surface."""
NO_DEPTH_M = 0.3
"""The scale of the error of a range that was only assumed."""
_LENIENCES = (6.0, 2.5, 1.2, 1.0)
"""A factor on the errors that each step expects, so that it can leave a wrong start."""
_SAME_SHOOT_M = 0.003
"""A reading that is so far aside, beyond the wind, is as likely to be of a neighbour."""
_DOUBT = 0.7
"""An exponent: how fast a reading's errors grow as its score falls."""
_STILL_M = 0.0002
_LARGEST_MISS_M = 0.006
_POINTS = len(KEYPOINTS)


class Conditions(NamedTuple):
    """What all shoots share."""

    sway_m: float = 0.0
    """σ on each level axis."""
    depth_scale: float = 1.0
    scale_variance: float = 0.0


@dataclass(frozen=True)
class Estimates(Rows):
    """Of N shoots, in metres. Means are over the readings, by how far each is believed."""

    keypoints: Floats
    covariance: Floats
    """(N, 5, 3, 3)."""
    sides: Floats
    """As how many sure readings from different sides the agreeing ones count."""
    parallax: Floats
    """The mean sine of the angle between two of them."""
    score: Floats
    best_score: Floats
    """The readings' mean score, in which one that disagrees counts as 0; and the highest."""
    shown: Floats
    best_shown: Floats
    """(N, 4): the mean of `Sightings.shown`, and the highest of any believed reading."""
    spread_m: Floats
    miss_m: Floats
    """(N, 5): the expected error, and how far the readings differ along the stem."""
    depth_share: Floats
    """Of the readings, which have a depth that agrees."""
    depth_scale: Floats
    """Measured depth over true, by this shoot alone."""
    scale_precision: Floats
    """Its inverse variance. It is 0 until the camera has moved."""


class Fused(NamedTuple):
    estimates: Estimates
    miss_m: Floats
    miss_covariance: Floats
    """Both are as in `Observations`."""


def axes_of(seen: Sightings, stem: Floats) -> Floats:
    """Return (..., 3, 5, 3) unit vectors: across the stem, along it, and along the ray."""
    across = unit(cross(stem[..., None, :] + 1e-9, seen.rays))
    return np.stack([across, cross(seen.rays, across), seen.rays], -3)


def own_sigmas(seen: Sightings, calibration: Calibration) -> Floats:
    """Return (..., 3, 5): the scale of each keypoint's own error on each of `axes_of`."""
    doubt = (seen.score[..., None] + 0.01) ** -_DOUBT
    factors = np.array([calibration.across, calibration.along, calibration.behind])
    return factors[:, None] * (seen.spread_rad * seen.range_m * doubt)[..., None, :]


def depth_sigma(seen: Sightings, calibration: Calibration) -> Floats:
    body = seen.body
    return np.minimum(np.hypot(body.noise_m, calibration.depth * body.roughness_m), NO_DEPTH_M)


def fuse(
    observations: Observations, start: Floats, calibration: Calibration, conditions: Conditions
) -> Fused:
    """Find the likeliest shoots near the (N, 5, 3) `start`, by reweighted least squares."""
    # The axes are shoot, reading, kind of error, keypoint.
    seen, used, count = observations.aligned(), observations.used, len(start)
    measured = seen.body.measured & used
    range_m = seen.range_m / np.where(measured, conditions.depth_scale, 1)[..., None]
    points = seen.eye[:, :, None] + seen.rays * range_m[..., None]
    axes = axes_of(seen, (start[:, 0] - start[:, 2])[:, None])
    cosines = seen.rays[:, :, 1] @ seen.rays[:, :, 1].swapaxes(1, 2)
    score = used * (seen.score + 1e-3)
    alike = np.exp((2 * cosines - 2) / SAME_SIDE_RAD**2) * score[:, None]
    share = score / (alike.sum(2) + 1e-9)
    # Where a view shows no such leaf, its node is a guess.
    exists = 0.05 + 0.95 * seen.shown[..., [0, 0, 1, 2, 3]]
    own = exists[:, :, None] / own_sigmas(seen, calibration) ** 2
    # Depths err alike from every side, so that their number adds little.
    own[:, :, 2] /= share.sum(1)[:, None, None]
    sway = conditions.sway_m**2 * (1 - axes[..., 1, 2] ** 2) + _STILL_M**2
    depth = depth_sigma(seen, calibration) ** 2
    depth *= np.maximum((share * measured).sum(1), 1)[:, None]
    together = sway.copy()
    together[..., 2] += depth
    weight, shared = own * share[..., None, None], 1 / together

    def errors(keypoints: Floats) -> tuple[Floats, Floats]:
        """Return each reading's errors in common, and those of its points beyond that."""
        error = dot(axes, (points - keypoints[:, None])[:, :, None])
        common = dot(weight, error) / (weight.sum(3) + shared)
        return common, error - common[..., None]

    keypoints = start
    for lenience in _LENIENCES:
        common, error = errors(keypoints)
        aside = np.minimum(*(dot(*[(common[..., :2] + error[..., :2, k])] * 2) for k in (1, 2)))
        agrees = 1 / (1 + (aside / ((lenience * _SAME_SHOOT_M) ** 2 + 4 * sway[..., 0])) ** 2)
        inlier = 1 / (1 + (own * error**2).sum(2) / (FREEDOM * lenience**2))
        weight = own * (inlier * (share * agrees + 1e-6 * used)[..., None])[:, :, None]
        trusted = 1 / (1 + common[..., 2] ** 2 / (DEPTH_FREEDOM * together[..., 2] * lenience))
        shared[..., 2] = 1 / (depth / (trusted * share + 1e-9) + sway[..., 2])
        weighted, total = axes * weight[..., None], weight.sum(3) + shared
        pulls = weighted.reshape(count, -1, 3 * _POINTS)
        information = -(pulls / total.reshape(count, -1, 1)).swapaxes(1, 2) @ pulls
        blocks = np.einsum("nkiki->nki", information.reshape(count, _POINTS, 3, _POINTS, 3))
        blocks += NO_DEPTH_M**-2 / 10
        _diagonal(information)[:] += _by_point(weighted).swapaxes(2, 3) @ _by_point(axes)
        gradient = (weighted * errors(keypoints)[1][..., None]).sum((1, 2))
        step = np.linalg.solve(information, gradient.reshape(count, -1, 1))
        keypoints = keypoints + step.reshape(count, _POINTS, 3)

    # Depth's scale is one more unknown of the same least squares, with the shoot eliminated.
    common, error = errors(keypoints)
    covariance, distance = np.linalg.inv(information), range_m[..., 1] * measured
    lever = distance * shared[..., 2] / total[..., 2]
    coupling = (lever[:, None] @ weighted[:, :, 2].reshape(count, -1, 3 * _POINTS))[:, 0]
    sensitivity = (covariance @ coupling[..., None])[..., 0]
    precision = dot(lever * distance, weight[:, :, 2].sum(2)) - dot(coupling, sensitivity)
    pull = dot(distance * shared[..., 2], common[..., 2])

    belief = share * score * agrees + 1e-9 * used

    def mean(values: Floats) -> Floats:
        return (belief[:, None] @ values)[:, 0] / belief.sum(1, keepdims=True)

    sure = (score * agrees / (score * agrees + 1e-9).max(1, keepdims=True))[..., None]
    estimates = Estimates(
        keypoints=keypoints,
        covariance=_diagonal(covariance)
        + conditions.scale_variance * outer(sensitivity.reshape(count, _POINTS, 3)),
        sides=belief.sum(1),
        parallax=dot(mean(np.sqrt((1 - cosines**2).clip(min=0))), belief) / belief.sum(1),
        score=belief.sum(1) / share.sum(1),
        best_score=(score * agrees).max(1),
        shown=mean(seen.shown),
        best_shown=(seen.shown * np.minimum(1.5 * sure, 1)).max(1),
        spread_m=mean(seen.spread_rad * range_m),
        miss_m=mean(np.minimum(np.abs(error[:, :, 1]), _LARGEST_MISS_M)),
        depth_share=mean((measured * trusted)[..., None])[:, 0],
        depth_scale=conditions.depth_scale * (1 + pull / np.maximum(precision, 1)),
        scale_precision=precision.clip(min=0),
    )
    # Unlike `weight`, these do not doubt a reading for the very shift that is to be measured.
    plain = own[:, :, :2, 1:] * used[..., None, None] + 1e-9
    miss = common[..., :2] + dot(plain, error[:, :, :2, 1:]) / plain.sum(3)
    aside = axes[:, :, :2, 1]
    miss_covariance = (aside / plain.max(3)[..., None]).swapaxes(2, 3) @ aside
    return Fused(estimates, (miss[..., None, :] @ aside)[:, :, 0], miss_covariance)


def _diagonal(matrices: Floats) -> Floats:
    """Return a view of the (N, 5, 3, 3) blocks on the diagonals of (N, 15, 15) matrices."""
    return np.einsum("nkikj->nkij", matrices.reshape(-1, _POINTS, 3, _POINTS, 3))


def _by_point(vectors: Floats) -> Floats:
    return vectors.reshape(len(vectors), -1, _POINTS, 3).swapaxes(1, 2)
