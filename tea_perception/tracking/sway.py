"""How far the shoots move in the wind, by how far their readings lie beside their rest."""

import numpy as np

from tea_perception.core.arrays import Floats, cross, dot, unit
from tea_perception.tracking.observations import Observations

RADIANS_A_SECOND = 4.0
"""A twig swings about every one and a half seconds. This turns its sway into a speed."""
_LEAST_READINGS = 12
_LEAST_SCORE = 0.4
_MARGIN = 2.0
"""Only what exceeds the variance of still air by this factor is taken for sway."""
_MEDIAN_CHI2 = 0.455
_UP = np.array([0.0, 0, 1])


def measure_sway(observations: Observations, parallax: Floats) -> float | None:
    """Return σ on each level axis, in metres; None if the shoots were read too seldom."""
    sure = observations.used & (observations.seen.score > _LEAST_SCORE)
    count = sure.sum(1)
    # Placing a shoot takes up one reading's miss, or two if they come from different sides.
    spare = count - 1 - np.minimum(parallax / 0.1, 1)
    sure &= (spare > 0.9)[:, None]
    if sure.sum() < _LEAST_READINGS:
        return None
    sideways = unit(cross(observations.seen.rays[sure, 1], _UP))
    squared = dot(observations.miss_m[sure], sideways) ** 2
    squared *= (count / np.maximum(spare, 0.9))[np.nonzero(sure)[0]]
    still = np.einsum("ni,nij,nj->n", sideways, observations.miss_covariance[sure], sideways)
    surplus = np.median(squared / _MEDIAN_CHI2 - _MARGIN * still)
    return float(np.sqrt(max(surplus, 0)))
