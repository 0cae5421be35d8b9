"""Which sighting belongs to which track. Points are in the camera's optical frame."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Floats, Ints, dot, length, unit

MAX_DEPTH_GAP_M = 0.06
MAX_SIDESTEP_M = 0.014
"""Under the 15 mm at which neighbours must stay apart."""
MAX_CAMERA_STEP_M = 0.05
_CANDIDATES = 4
_GATE = 16.0


def associate(
    tracked: Floats, tracked_variance: Floats, seen: Floats, seen_variance: Floats, penalty: Floats
) -> tuple[Ints, Ints]:
    """Return the rows of matched tracks and sightings, the likeliest pairs first.

    Variances are (N, 2): across and along the ray. A track's `penalty` lets others go first.
    """
    ahead = np.flatnonzero(tracked[:, 2] > 0.01)
    if not len(ahead) or not len(seen):
        return np.empty(0, int), np.empty(0, int)
    ray = unit(seen)
    count = min(_CANDIDATES, len(ahead))
    track = ahead[cKDTree(unit(tracked[ahead])).query(ray, count)[1].reshape(len(seen), count)]
    step = tracked[track] - seen[:, None]
    along = dot(step, ray[:, None])
    across2 = dot(step, step) - along**2
    variance = tracked_variance[track] + seen_variance[:, None]
    # Depth errors have long tails, so they cost by their logarithm.
    cost = across2 / variance[..., 0] + 3 * np.log1p(along**2 / variance[..., 1] / 3)
    allowed = (cost < _GATE) & (across2 < MAX_SIDESTEP_M**2) & (np.abs(along) < MAX_DEPTH_GAP_M)
    sighting, track = np.nonzero(allowed)[0], track[allowed]
    order = np.argsort(cost[allowed] + penalty[track])

    partner: dict[int, int] = {}
    taken = set()
    for row, column in zip(track[order].tolist(), sighting[order].tolist(), strict=True):
        if row not in partner and column not in taken:
            partner[row] = column
            taken.add(column)
    return np.array(list(partner), int), np.array(list(partner.values()), int)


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
