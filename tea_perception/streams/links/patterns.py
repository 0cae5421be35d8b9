"""Ways in which a link's values move, and no robot does."""

import numpy as np

from tea_perception.core.arrays import Floats, length

JUMP_M = 0.005
_LEAST_ZIGZAG_JUMPS = 4
_CLEAR_OF_NOISE = 4
"""A jump between two sources is this many times the usual step within one."""


def zigzag_m(steps_m: Floats, periods_s: Floats) -> float:
    """Return the size of jumps that each undo the one before, as between two sources, or 0."""
    if not periods_s.any():
        return 0.0
    steps_m = steps_m - np.outer(periods_s, steps_m.sum(0) / periods_s.sum())
    sizes = length(steps_m)
    large = sizes > max(JUMP_M, sizes.max() / 2)
    if large.sum() < _LEAST_ZIGZAG_JUMPS:
        return 0.0
    jumps, size = steps_m[large], float(np.median(sizes[large]))
    noise = 0 if large.all() else np.median(sizes[~large])
    undone = length(jumps[1:] + jumps[:-1]) < 0.4 * size
    return size if undone.mean() > 0.75 and size > _CLEAR_OF_NOISE * noise else 0.0


def staircase_m(steps_m: Floats) -> float:
    """Return the size of like jumps between values that repeat exactly, or 0.

    Steady motion looks so when old values are published again under new stamps.
    """
    sizes = length(steps_m)
    still = np.r_[True, sizes == 0, True]
    jumps = steps_m[(sizes > JUMP_M) & still[:-2] & still[2:]]
    if len(jumps) < 2:
        return 0.0
    size = float(np.median(length(jumps)))
    return size if np.median(length(np.diff(jumps, axis=0))) < 0.6 * size else 0.0
