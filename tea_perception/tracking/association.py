"""Which find belongs to which track, and which tracks are one shoot."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats, Ints, dot, length, unit
from tea_perception.locating.sightings import Sightings
from tea_perception.tracking.tracks import Tracks, span_m

MAX_SIDESTEP_M = 0.014
"""Under the 15 mm at which neighbours must stay apart."""
MAX_CAMERA_STEP_M = 0.05
_CANDIDATES = 4
_TOLERANCES = np.array([0.3, 0.15])
"""Of a find's tip and its bud's base, in lengths of the shoot. The tip is often a leaf's."""
_SLACK_M = 0.002
"""For wind and errors of pose that have yet to be learned."""
_DEPTH_M = 0.008
_GATE = 8.0
_WEAK_COST, _WEAK_FACTOR = 4.0, 3.0
_SAME_SHOOT = 0.25
"""Two tracks whose tips and buds' bases are so near, in lengths of the shoot, are one."""
_SAME_BEARING, _SAME_RANGE_M, _SAME_SCORE = 0.2, 0.015, 0.8
"""How nearly a sighting must repeat a shoot that was reported as cut: in lengths of its bud, since
the leaf that a small shoot leaves behind is as near; in metres; and as a share of its score."""


def associate(
    tracks: Tracks, rows: Ints, seen: Sightings, cut: Bools, sway_m: float
) -> tuple[Ints, Ints]:
    """Return those of the rows that were found, and their finds.

    They are compared at the tip and the bud's base, which every grade has, and mainly by bearing.
    A track that is `cut` does not take what its going has uncovered behind it.
    """
    if not len(rows) or not len(seen):
        return np.empty(0, int), np.empty(0, int)
    eye, count = seen.eye[0], min(_CANDIDATES, len(rows))
    bearings = cKDTree(unit(tracks.bud[rows] - eye), balanced_tree=False)
    near = bearings.query(seen.rays[:, 1], count)[1].reshape(len(seen), count)

    # The axes are find, candidate, keypoint.
    track, estimate = rows[near], tracks.estimate
    offset, rays = estimate.keypoints[track, :2] - eye, seen.rays[:, None, :2]
    distance, ray = dot(offset, rays), rays[:, :, 1]
    miss = offset - rays * distance[..., None]
    covariance = estimate.covariance[track, 1]
    along_variance = dot(ray, (covariance @ ray[..., None])[..., 0])
    aside_variance = np.einsum("ncii->nc", covariance) - along_variance + 2 * sway_m**2
    allowed_m = span_m(tracks.ends(rows))[near, None] * _TOLERANCES
    cost = (dot(miss, miss) / (allowed_m**2 + aside_variance[..., None] + _SLACK_M**2)).sum(2)
    # Depth errors have long tails, so they cost by their logarithm.
    behind_m = (seen.range_m[:, 1:2] - distance[..., 1]) * seen.body.measured[:, None]
    of_depth = behind_m**2 / (along_variance + _DEPTH_M**2)
    # A weak track may have settled beside its shoot, and must not keep a better one from starting.
    weak = tracks.weak[track]
    cost = np.where(weak, _WEAK_FACTOR * (cost + of_depth), cost + np.log1p(of_depth))
    allowed = (cost < _GATE) & (length(miss).min(2) < MAX_SIDESTEP_M)
    allowed &= ~cut[track] | (np.abs(behind_m) < _SAME_RANGE_M + 2 * sway_m)
    cost += np.log1p(aside_variance / _SLACK_M**2).clip(max=_WEAK_COST)

    find = np.nonzero(allowed)[0]
    wanted, column = np.unique(track[allowed], return_inverse=True)
    gains = np.zeros((len(seen), len(wanted)))
    gains[find, column] = (_GATE + _WEAK_COST - cost[allowed]) ** 2 * (1 + seen.score[find])
    find, column = linear_sum_assignment(gains, maximize=True)
    paired = gains[find, column] > 0
    return wanted[column[paired]], find[paired]


def shows(tracks: Tracks, rows: Ints, seen: Sightings, sway_m: float) -> Bools:
    """Return whether each sighting is of the very bud of its track, and nearly as sure."""
    top = tracks.estimate.keypoints[rows, :2]
    offset, rays = top - seen.eye[:, None], seen.rays[:, :2]
    miss_m = length(offset - rays * dot(offset, rays)[..., None]).max(1)
    near = miss_m < _SAME_BEARING * length(top[:, 0] - top[:, 1]) + 2 * sway_m
    return near & (seen.score > _SAME_SCORE * tracks.estimate.score[rows])


def twins(tracks: Tracks, rows: Ints) -> Ints:
    """Return (pairs, 2) of those rows that have come to describe one shoot."""
    top, allowed_m = tracks.estimate.keypoints[rows, :2], _SAME_SHOOT * span_m(tracks.ends(rows))
    pairs = cKDTree(top[:, 1]).query_pairs(MAX_SIDESTEP_M, output_type="ndarray")
    apart_m = length(top[pairs[:, 0]] - top[pairs[:, 1]]).max(1)
    return rows[pairs[apart_m < allowed_m[pairs].min(1) + _SLACK_M / 2]]


def common_shift(before: Floats, after: Floats) -> Floats:
    """Return how far the scene moved between two frames: the step that most shoots agree on."""
    if min(len(before), len(after)) < 3:
        return np.zeros(3)
    count = min(_CANDIDATES, len(before))
    steps = (after[:, None] - before[cKDTree(before).query(after, count)[1]]).reshape(-1, 3)
    steps = steps[length(steps) < MAX_CAMERA_STEP_M]
    # A few of the steps are enough as proposals, and keep the work linear.
    proposals = steps[:: max(len(steps) // 48, 1)]
    agrees = length((steps - proposals[:, None]) * (1, 1, 0.5)) < 0.005
    votes = agrees.sum(1)
    if not len(votes) or votes.max() < 3:
        return np.zeros(3)
    return np.median(steps[agrees[votes.argmax()]], 0)
