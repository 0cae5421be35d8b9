"""Where each keypoint is: bearings from different places cross, and depth is a hint."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Rows, dot, length, outer
from tea_perception.locating.uncertainty import BEARING_FREEDOM, DEPTH_FREEDOM, tail_weight
from tea_perception.tracking.views import Views

_FREEDOMS = (1000.0, BEARING_FREEDOM)
"""Of the bearings at each step. The first doubts none, since it starts from one view's word."""
_AGREEING_M = 0.006
_MAX_STEP_M = 0.15


@dataclass(frozen=True)
class Places(Rows):
    """Of the five keypoints of N shoots, in metres."""

    keypoints: Floats
    covariance: Floats
    """(N, 5, 3, 3), as if the errors of different views were independent."""
    views: Floats
    """(N, 5): as how many equal views its bearings count."""
    misfit: Floats
    """(N, 5): their mean squared miss, in units of the expected one."""
    depth_misfit: Floats
    """(N,): the same of the depths."""
    stillness: Floats
    """(N,): the part of its views' error that is not sway. It is 1 in still air."""
    depth_scale: Floats
    """(N,): measured depth over true, by this shoot alone."""
    scale_precision: Floats
    """Its inverse variance. It is 0 until the camera has moved."""


def triangulate(
    views: Views, sway: Floats, depth_scale: float, scale_variance: float, shared_depth: float
) -> Places:
    """Find the likeliest places under long-tailed errors, by reweighted Gauss-Newton steps.

    `sway` is (N, views): the variance of how far the shoot has moved since each, in m².
    `shared_depth` is the part of a depth's variance that other views repeat.
    """
    # From here on the axes are shoot, keypoint, view.
    used, eye, sway = (views.count > 0)[:, None], views.eye[:, None], sway[:, None]
    rays, range_m = views.rays.swapaxes(1, 2), views.range_m.swapaxes(1, 2) / depth_scale
    along_variance = views.along_m.swapaxes(1, 2) ** 2 + sway
    across_rad = views.across_rad.swapaxes(1, 2)
    trust = used / along_variance
    repeats = 1 + shared_depth * (_effective_count(trust) - 1)[..., None]
    place = _best_supported(eye + rays * range_m[..., None], trust[:, 1])

    for freedom in _FREEDOMS:
        offset = place[:, :, None] - eye
        distance = np.maximum(length(offset), 1e-3)
        towards = offset / distance[..., None]
        across, along = rays * distance[..., None] - offset, range_m - distance
        still_variance = (across_rad * distance) ** 2
        across_variance = still_variance + sway
        miss = dot(across, across) / across_variance
        # A view's depths are right or wrong together, and the top two keypoints always exist.
        depth_miss = (along**2 / along_variance)[:, :2].mean(1, keepdims=True)
        by_bearing = used * tail_weight(miss, 2, freedom) / across_variance
        by_depth = trust * tail_weight(depth_miss, 1, DEPTH_FREEDOM) / repeats
        information = (towards * (by_depth - by_bearing)[..., None]).swapaxes(2, 3) @ towards
        covariance = np.linalg.inv(information + by_bearing.sum(2)[..., None, None] * np.eye(3))
        pull = _summed(by_bearing, across) + _summed(by_depth * along, towards)
        step = np.einsum("...ij,...j->...i", covariance, pull).clip(-_MAX_STEP_M, _MAX_STEP_M)
        place = place + step

    # The scale is one more unknown of the same least squares, with the places eliminated.
    along = along - dot(towards, step[:, :, None])
    coupling = _summed(by_depth * distance, towards)
    sensitivity = np.einsum("...ij,...j->...i", covariance, coupling)
    precision = dot(by_depth, distance**2) - dot(coupling, sensitivity)
    precision, gradient = precision[:, :2].mean(1), dot(by_depth, distance * along)[:, :2].mean(1)
    # Wind moves many shoots alike, so that its errors do not average away over them.
    stillness = _mean(still_variance / across_variance, used)[:, 1]
    return Places(
        keypoints=place,
        covariance=covariance + scale_variance * outer(sensitivity),
        views=_effective_count(by_bearing),
        misfit=_mean(np.minimum(miss / 2, BEARING_FREEDOM), used / across_variance),
        depth_misfit=_mean(np.minimum(depth_miss, DEPTH_FREEDOM**2), trust[:, 1:2])[:, 0],
        stillness=stillness,
        depth_scale=depth_scale * (1 + gradient / np.maximum(precision, 1)),
        scale_precision=precision.clip(min=0) * stillness**2,
    )


def _best_supported(hints: Floats, trust: Floats) -> Floats:
    """Return the keypoints of the view whose bud most others agree with."""
    buds = hints[:, 1]
    gaps = buds[:, :, None] - buds[:, None]
    support = dot(np.sqrt(trust)[:, None], 1 / (1 + dot(gaps, gaps) / _AGREEING_M**2))
    return hints[np.arange(len(hints)), :, support.argmax(1)]


def _summed(weights: Floats, vectors: Floats) -> Floats:
    return (weights[..., None, :] @ vectors)[..., 0, :]


def _mean(values: Floats, weights: Floats | Bools) -> Floats:
    return (values * weights).sum(-1) / weights.sum(-1)


def _effective_count(weights: Floats) -> Floats:
    return weights.sum(-1) ** 2 / dot(weights, weights)
