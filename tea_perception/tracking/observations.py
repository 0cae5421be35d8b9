"""Every reading that is kept of each shoot."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, cross, dot, length, unit
from tea_perception.locating.sightings import Sightings
from tea_perception.tracking.kept_views import Viewpoints

PER_SHOOT = 10
"""A further one replaces that which adds least."""
EMPTY = -1
MOST_PASSES = 3
"""How often the reader reads a shoot from one side."""
SAME_SIDE_RAD = 0.12
"""Within about this angle a network repeats its errors."""
_MISPLACED = np.array([0.3, 0.17])
"""How far a window may be off at its tip and at its node, in the length between the two."""


@dataclass(frozen=True)
class Observations(Rows):
    """Each array is (N shoots, `PER_SHOOT`, ...), or (N, ...) for a batch of new ones."""

    view: Ints
    """The number of the view, or `EMPTY`."""
    stamp_ns: Ints
    seen: Sightings
    """By the view's pose as tf gave it."""
    correction: Floats
    """(..., 6), as in `View`."""
    passes: Ints
    """How often the reader has read the shoot from this side. 0: it is the detector's find."""
    window: Floats
    """(..., 2, 3): the tip and the node by which the window was placed."""
    miss_m: Floats
    """(..., 3): from the fused shoot to this one's line of sight."""
    miss_covariance: Floats
    """(..., 3, 3): that of the reading's own error, across its ray."""

    @classmethod
    def of(
        cls, seen: Sightings, views: Viewpoints, passes: Ints | int, window: Floats
    ) -> "Observations":
        count = len(seen)
        return cls(
            view=views.number,
            stamp_ns=views.stamp_ns,
            seen=seen,
            correction=views.correction,
            passes=np.full(count, passes),
            window=window,
            miss_m=np.zeros((count, 3)),
            miss_covariance=np.zeros((count, 3, 3)),
        )

    @classmethod
    def blank(cls, shoots: int) -> "Observations":
        one = cls(
            view=np.full(1, EMPTY),
            stamp_ns=np.zeros(1, np.int64),
            seen=Sightings.blank(1),
            correction=np.zeros((1, 6)),
            passes=np.zeros(1, int),
            window=np.zeros((1, 2, 3)),
            miss_m=np.zeros((1, 3)),
            miss_covariance=np.zeros((1, 3, 3)),
        )
        return one[np.zeros((shoots, PER_SHOOT), int)]

    @property
    def used(self) -> Bools:
        return self.view != EMPTY

    def aligned(self) -> Sightings:
        """Return the sightings by the views' corrected poses."""
        seen, shift, turn = self.seen, self.correction[..., :3], self.correction[..., None, 3:]
        return replace(seen, eye=seen.eye + shift, rays=seen.rays + cross(turn, seen.rays))

    def outdated(self, ends: Floats) -> Bools:
        """Return which are worth reading again, now that the shoots have these (N, 2, 3) ends."""
        ray, off = self.seen.rays[:, :, 1:2], self.window - ends[:, None]
        across = dot(off, off) - dot(off, ray) ** 2
        allowed_m = length(ends[:, 0] - ends[:, 1])[:, None, None] * _MISPLACED
        moved = (across > allowed_m**2).any(2) & (self.passes < MOST_PASSES)
        return self.used & (moved | (self.passes == 0))

    def free_columns(self, slots: Ints) -> Ints:
        """Return an empty column of each of those shoots, or else that which adds least."""
        used, rays = self.view[slots] != EMPTY, self.seen.rays[slots, :, 1]
        cosines = rays @ rays.swapaxes(1, 2) - 2 * np.eye(PER_SHOOT)
        gap_rad = np.arccos(cosines.max(2).clip(-1, 1)).clip(0.01, 0.5)
        spread_m = self.seen.spread_rad[slots, :, 1] * self.seen.range_m[slots, :, 1]
        worth = gap_rad * (self.seen.score[slots] + 0.1) / spread_m
        # Of views from one place, the oldest goes.
        same_place = gap_rad < SAME_SIDE_RAD / 4
        worth = np.where(same_place, -1 / (self.view[slots] + 2), worth)
        return np.where(used, worth, -np.inf).argmin(1)


def novelty(to_eyes: Floats, to_earlier: Floats, new_rad: float) -> Floats:
    """Return (N, V), from 0 to 1: how unlike all earlier views each of V views is.

    The (N, V, 3) and (N, E, 3) vectors run from the shoots to the cameras, and a zero vector is no
    view. One is wholly new if it is turned by `new_rad` round the shoot, or enlarges it by half.
    """
    cosines = unit(to_eyes) @ unit(to_earlier).swapaxes(1, 2)
    turned = np.sqrt((2 - 2 * cosines).clip(min=0)) / new_rad
    nearer = 2 * (length(to_earlier)[:, None] / length(to_eyes)[..., None] - 1)
    is_view = length(to_earlier)[:, None] > 0
    return np.where(is_view, np.maximum(turned, nearer), 1).min(2, initial=1)
