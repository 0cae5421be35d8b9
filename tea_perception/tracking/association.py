"""Which sighting belongs to which track."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats, Ints, dot, length, unit
from tea_perception.locating.sightings import Sightings
from tea_perception.tracking.tracks import Tracks

MAX_SIDESTEP_M = 0.014
"""Under the 15 mm at which neighbours must stay apart."""
MAX_CAMERA_STEP_M = 0.05
_CANDIDATES = 3
_GATE = 16.0
_SLACK_M = 0.002
"""Allowed beyond the covariance, for wind that has yet to be learned."""
_UNCONFIRMED_COST = 4.0
_SAME_BEARING, _SAME_RANGE_M, _SAME_SCORE = 0.2, 0.015, 0.8
"""How nearly a sighting must repeat a shoot that was reported as cut: in lengths of its bud, since
the leaf that a small shoot leaves behind is as near; in metres; and as a share of its score."""


def associate(
    tracks: Tracks, seen: Sightings, sigmas: tuple[Floats, Floats], sway: Floats, cut: Bools
) -> tuple[Ints, Ints]:
    """Return the rows of matched tracks and sightings, the likeliest pairs first.

    They are compared at the tip and the bud's base, which every grade has, and mainly by bearing.
    `sway` is the variance of how far each track has moved. A track that is `cut` takes only its
    very likeness, and not what its going has uncovered, but has the first claim to that.
    """
    if not len(tracks) or not len(seen):
        return np.empty(0, int), np.empty(0, int)
    eye, count = seen.eye[0], min(_CANDIDATES, len(tracks))
    bearings = cKDTree(unit(tracks.bud - eye), balanced_tree=False)
    track = bearings.query(seen.rays[:, 1], count)[1].reshape(len(seen), count)

    # The axes are sighting, candidate, keypoint.
    offset, rays = tracks.places.keypoints[track, :2] - eye, seen.rays[:, None, :2]
    distance, ray = dot(offset, rays), seen.rays[:, None, 1]
    miss = offset - rays * distance[..., None]
    # A track is least sure along the ray by which it was seen, which shows here as a line.
    last_ray = tracks.ray[track]
    depth_variance = np.einsum(
        "nci,ncij,ncj->nc", last_ray, tracks.places.covariance[track, 1], last_ray
    )
    line = (last_ray - ray * dot(last_ray, ray)[..., None]) * np.sqrt(depth_variance)[..., None]
    variance = (sigmas[0] * seen.range_m)[:, None, :2] ** 2 + tracks.evidence.spread_m[
        track, :2
    ] ** 2
    variance = variance + (sway[track] + _SLACK_M**2)[..., None]
    excused = dot(miss, line[:, :, None]) ** 2 / (variance + dot(line, line)[..., None])
    cost = ((dot(miss, miss) - excused) / variance).mean(2)
    # Depth errors have long tails, so they cost by their logarithm.
    along = distance[..., 1] - seen.range_m[:, 1:2]
    depth_variance = depth_variance + sigmas[1][:, 1:2] ** 2 + variance[..., 1]
    cost += 2 * np.log1p(along**2 / depth_variance / 2)

    allowed = (cost < _GATE) & (length(miss).min(2) < MAX_SIDESTEP_M)
    if cut[track].any():
        allowed = np.where(cut[track], _repeats(tracks, track, seen, sway), allowed)
        cost = np.where(cut[track], cost.clip(max=_GATE) - _GATE, cost)
    sighting, track = np.nonzero(allowed)[0], track[allowed]
    order = np.argsort(cost[allowed] + _UNCONFIRMED_COST * ~tracks.confirmed[track])

    partner: dict[int, int] = {}
    taken = set()
    for row, column in zip(track[order].tolist(), sighting[order].tolist(), strict=True):
        if row not in partner and column not in taken:
            partner[row] = column
            taken.add(column)
    return np.array(list(partner), int), np.array(list(partner.values()), int)


def _repeats(tracks: Tracks, track: Ints, seen: Sightings, sway: Floats) -> Bools:
    """Return whether each sighting is the very bud of each of its (N, candidates) tracks.

    It may repeat the last sighting, error and all, or lie on the fused place, if that one was off.
    """
    tops = np.stack([tracks.last_top[track], tracks.places.keypoints[track, :2]])
    offset, rays = tops - seen.eye[0], seen.rays[:, None, :2]
    distance, has_depth = dot(offset, rays), seen.has_depth[:, None]
    slack_m = 2 * np.sqrt(sway[track])
    # Without depth it may be any shoot on that line, so the bearing must do more.
    bud_m = length(tops[1, :, :, 0] - tops[1, :, :, 1])
    across_m = _SAME_BEARING * bud_m * np.where(has_depth, 1, 0.7) + slack_m
    same = length(offset - rays * distance[..., None]).max(3).min(0) < across_m
    along_m = np.abs(distance[..., 1] - seen.range_m[:, 1:2]).min(0)
    same &= ~has_depth | (along_m < _SAME_RANGE_M + slack_m)
    return same & (seen.score[:, None] > _SAME_SCORE * tracks.evidence.score[track])


def common_shift(before: Floats, after: Floats) -> Floats:
    """Return how far the scene moved between two frames: the step that most shoots agree on."""
    if min(len(before), len(after)) < 3:
        return np.zeros(3)
    count = min(_CANDIDATES + 1, len(before))
    steps = (after[:, None] - before[cKDTree(before).query(after, count)[1]]).reshape(-1, 3)
    steps = steps[length(steps) < MAX_CAMERA_STEP_M]
    # A few of the steps are enough as proposals, and keep the work linear.
    proposals = steps[:: max(len(steps) // 48, 1)]
    agrees = length((steps - proposals[:, None]) * (1, 1, 0.5)) < 0.005
    votes = agrees.sum(1)
    if not len(votes) or votes.max() < 3:
        return np.zeros(3)
    return np.median(steps[agrees[votes.argmax()]], 0)
