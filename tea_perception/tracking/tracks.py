"""The table of shoots being followed."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, length
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.tracking.fusion import Estimates

UNSEEN = -1
LONGEST_SHOOT_M = 0.15
"""No cut, and no stem that is probed under one, is further from its bud."""
LEAST_SCORE = 0.2
"""A track of which no reading scores so much is no shoot."""
SURE_SCORE = 0.5
_SHORTEST_SPAN_M = 0.006


@dataclass(frozen=True)
class Tracks(Rows):
    """Only the tracker changes its table; the next stage reads it."""

    number: Ints
    """Ascending, and never used again."""
    slot: Ints
    """Its row in the tracker's observations."""
    revision: Ints
    """It rises whenever its estimate changes."""
    estimate: Estimates
    is_read: Bools
    """Whether its estimate rests on more than a find that waits for the reader."""
    to_eyes: Floats
    """(N, `PER_SHOOT`, 3): from its bud to each place from which it was read; 0 past the last."""
    to_last_eye: Floats
    """(N, 3): the same for where it was last seen from."""
    body: Floats
    """(N, 3): the point on the shoot at which depth was last measured; NaN before any."""
    radius_m: Floats
    found_score: Floats
    """The highest that the detector gave it."""
    detection: Ints
    """Its row in the newest search's `Shoots`, or `UNSEEN`."""
    in_view: Bools
    """Whether the newest search found it, or read it where it should be."""
    sightings: Ints
    seen_ns: Ints
    confirmed: Bools
    doubted: Bools
    """It has yet to be confirmed again, after a fault of the input."""
    gone: Bools
    """Depth has shown free space in its place since it was last seen."""

    @property
    def bud(self) -> Floats:
        """(N, 3): the bud's base, the lowest point that shoots of every grade have."""
        return self.estimate.keypoints[:, 1]

    @property
    def rejected(self) -> Bools:
        return self.is_read & (self.estimate.best_score < LEAST_SCORE)

    @property
    def weak(self) -> Bools:
        return self.estimate.score < SURE_SCORE

    def ends(self, rows: Ints) -> Floats:
        """Return (N, 2, 3): the tip, and the first leaf's node or else the bud's base."""
        points, leafy = self.estimate.keypoints[rows], self.estimate.shown[rows, 1:2] > 0.5
        return np.stack([points[:, 0], np.where(leafy, points[:, 2], points[:, 1])], 1)

    def around(self, points: Floats, margin_m: float) -> Bools:
        """Return whose buds lie in the box round (N, 3) points. A day's tracks line a whole row."""
        low, high = points.min(0, initial=np.inf), points.max(0, initial=-np.inf)
        bud = np.ascontiguousarray(self.bud.T)
        inside = (bud > low[:, None] - margin_m) & (bud < high[:, None] + margin_m)
        return inside[0] & inside[1] & inside[2]

    def seen_within(self, seconds: float, now_ns: int) -> Bools:
        return now_ns - self.seen_ns <= seconds * NS

    def move(self, pose: Pose) -> None:
        for points in self.estimate.keypoints, self.body:
            points[:] = pose.apply(points)
        self.revision[:] += 1
        if not np.array_equal(turn := pose.rotation, np.eye(3)):
            self.estimate.covariance[:] = turn @ self.estimate.covariance @ turn.T
            for vectors in self.to_eyes, self.to_last_eye:
                vectors[:] = vectors @ turn.T


def span_m(ends: Floats) -> Floats:
    """Return the length between (N, 2, 3) ends, by which a shoot's errors are judged."""
    return np.maximum(length(ends[:, 0] - ends[:, 1]), _SHORTEST_SPAN_M)
