"""Small corrections of the views' poses, so that they agree on the shoots that they share."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from tea_perception.core.arrays import Floats, Ints, cross, dot, outer, unit
from tea_perception.tracking.observations import Observations

LEAST_NOISE_M = 0.0003
_LEVER_M = 0.3
"""A view's turn is expected to err by its shift's error over this."""
_MOST_VIEWS = 40
_LEAST_READINGS = 4
_LEAST_SIGMA_M = 0.0003


class Alignment(NamedTuple):
    views: Ints
    """Their numbers."""
    corrections: Floats
    """(V, 6), as in `View`."""
    noise_m: float
    """σ of the poses on each axis, as these views show it."""


def align(
    observations: Observations, buds: Floats, noise_m: float, sway_m: float
) -> Alignment | None:
    """Adjust the bundle by one step, with each shoot as one point. The newest views are free.

    `noise_m` is how far the poses are expected to err. That also holds the map where tf has it.
    """
    used = observations.used
    numbers, counts = np.unique(observations.view[used], return_counts=True)
    if len(numbers := numbers[counts >= _LEAST_READINGS][-_MOST_VIEWS:]) < 2:
        return None
    shoot, column = np.nonzero(used)
    at, seen = (shoot, column), observations.seen
    sight, miss = buds[shoot] - seen.eye[at], observations.miss_m[at]
    along = outer(unit(sight))
    covariance = observations.miss_covariance[at] + (_LEAST_SIGMA_M**2 + sway_m**2) * np.eye(3)
    across = np.linalg.inv(covariance + along)
    # A miss beyond what the poses' noise explains is more likely of another point.
    expected = np.einsum("nii->n", covariance) + 4 * noise_m**2
    across /= (1 + dot(miss, miss) / expected / 2)[:, None, None]
    of_points = _sums(shoot, across, len(buds)) + np.eye(3) / 0.02**2
    pull_on_points = _sums(shoot, (across @ miss[..., None]), len(buds))

    view = np.searchsorted(numbers, observations.view[at]).clip(max=len(numbers) - 1)
    free = numbers[view] == observations.view[at]
    view, shoot, across, count = view[free], shoot[free], across[free], len(numbers)
    # How a correction moves a line of sight at the shoot.
    turning = cross(np.eye(3), sight[free, None]).swapaxes(1, 2)
    jacobian = np.concatenate([np.broadcast_to(np.eye(3), turning.shape), turning], 2)
    present = observations.correction[at][free, :, None]
    uncorrected = miss[free, :, None] - jacobian @ present
    pull_on_points -= _sums(shoot, across @ jacobian @ present, len(buds))
    coupled = across @ jacobian
    coupling = _sums(shoot * count + view, coupled, len(buds) * count)
    coupling = coupling.reshape(-1, count, 3, 6).swapaxes(1, 2).reshape(len(buds), 3, -1)

    # The Schur complement eliminates the shoots.
    prior = np.tile(np.repeat([1, _LEVER_M**2], 3), count) / noise_m**2
    solved = (np.linalg.inv(of_points) @ coupling).reshape(-1, 6 * count)
    information = np.diag(prior) - coupling.reshape(-1, 6 * count).T @ solved
    blocks = np.einsum("vivj->vij", information.reshape(count, 6, count, 6))
    blocks += _sums(view, jacobian.swapaxes(1, 2) @ coupled, count)
    gradient = _sums(view, coupled.swapaxes(1, 2) @ uncorrected, count).ravel()
    covariance = np.linalg.inv(information)
    corrections = (covariance @ (solved.T @ pull_on_points.ravel() - gradient)).reshape(count, 6)
    # Only as many shifts as the readings determine can tell of the noise (MacKay 1992).
    determined = (1 - np.diag(covariance) * prior).reshape(count, 6)[:, :3].sum()
    variance = (np.sum(corrections[:, :3] ** 2) + noise_m**2) / (determined + 1)
    return Alignment(numbers, corrections, max(float(np.sqrt(variance)), LEAST_NOISE_M))


def _sums(groups: Ints, values: Floats, count: int) -> Floats:
    rows = np.arange(len(groups))
    adding = csr_matrix((np.ones(len(rows)), (groups, rows)), (count, len(rows)))
    return np.reshape(adding @ values.reshape(len(rows), -1), (count, *values.shape[1:]))
