"""The table of shoots being followed."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.tracking.evidence import Evidence
from tea_perception.tracking.triangulation import Places

UNSEEN = -1
LONGEST_SHOOT_M = 0.15
"""No cut, and no stem that is probed under one, is further from its bud."""


@dataclass(frozen=True)
class Tracks(Rows):
    """Only the tracker changes its table; the next stage reads it."""

    number: Ints
    """Ascending, and never used again."""
    slot: Ints
    """Its row in the tracker's views."""
    places: Places
    evidence: Evidence
    body: Floats
    """(N, 3): the point on the shoot at which depth was last measured."""
    ray: Floats
    """(N, 3): the direction in which it was last seen."""
    range_m: Floats
    """From how far."""
    last_top: Floats
    """(N, 2, 3): where that sighting alone put its tip and its bud's base."""
    detection: Ints
    """Its row in the newest frame's `Shoots`, or `UNSEEN`."""
    sway: Floats
    """The variance, in m² on each axis, of how far it moves from where it was last seen."""
    mark: Floats
    marked_ns: Ints
    """Where a recent sighting put its top, and when. The next ones tell the sway by it."""
    sightings: Ints
    repeats: Ints
    """Its latest sightings in a row that showed it from no new side."""
    hit_rate: Floats
    """The share of recent frames that showed it."""
    seen_ns: Ints
    confirmed: Bools
    doubted: Bools
    """It has yet to be confirmed again, after a fault of the input."""
    gone: Bools
    """Depth has shown free space in its place since it was last seen."""

    @property
    def bud(self) -> Floats:
        """(N, 3): the bud's base, the lowest point that shoots of every grade have."""
        return self.places.keypoints[:, 1]

    @property
    def in_view(self) -> Bools:
        """Which the newest frame showed."""
        return self.detection != UNSEEN

    def around(self, points: Floats, margin_m: float) -> Bools:
        """Return whose buds lie in the box round (N, 3) points. A day's tracks line a whole row."""
        low, high = points.min(0, initial=np.inf), points.max(0, initial=-np.inf)
        bud = np.ascontiguousarray(self.bud.T)
        inside = (bud > low[:, None] - margin_m) & (bud < high[:, None] + margin_m)
        return inside[0] & inside[1] & inside[2]

    def seen_within(self, seconds: float, now_ns: int) -> Bools:
        return now_ns - self.seen_ns <= seconds * NS

    def move(self, pose: Pose) -> None:
        for points in self.places.keypoints, self.body, self.last_top, self.mark:
            points[:] = pose.apply(points)
        if not np.array_equal(turn := pose.rotation, np.eye(3)):
            self.places.covariance[:] = turn @ self.places.covariance @ turn.T
            self.ray[:] = self.ray @ turn.T
