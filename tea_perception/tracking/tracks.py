"""The table of shoots being followed, and how a sighting changes a row."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot, outer, unit
from tea_perception.frames.frame import NS
from tea_perception.locating.observations import UNSEEN, Observations

SHARED_ERROR = 0.5
"""The share of a sighting's variance that the next one repeats, since it sees much the same."""
MEMORY_SIGHTINGS = 30
"""Means over sightings forget at this rate."""
_OUTLIER_SIGMAS = 2.0


@dataclass(frozen=True)
class Tracks(Rows):
    """Only the tracker changes its table; the next stage reads it."""

    number: Ints
    """Ascending, and never used again."""
    shoot: Observations
    """The best estimate so far."""
    filtered: Floats
    """(N, 3, 3): the covariance if sightings were independent."""
    information: Floats
    """(N, 3, 3): the mean inverse covariance of the sightings."""
    votes: Floats
    """(N, 4): mean log probability of each grade."""
    weight: Floats
    """Of the sightings in those means."""
    sightings: Ints
    seen_ns: Ints
    confirmed: Bools
    gone: Bools
    """Depth has shown free space in its place since it was last seen."""

    @classmethod
    def start(cls, seen: Observations, first_number: int, stamp_ns: int) -> "Tracks":
        count = len(seen)
        return cls(
            number=np.arange(first_number, first_number + count),
            shoot=seen,
            filtered=seen.covariance.copy(),
            information=np.linalg.inv(seen.covariance),
            votes=_votes(seen),
            weight=seen.score.copy(),
            sightings=np.ones(count, int),
            seen_ns=np.full(count, stamp_ns, np.int64),
            confirmed=np.zeros(count, bool),
            gone=np.zeros(count, bool),
        )

    @classmethod
    def empty(cls) -> "Tracks":
        return cls.start(Observations.empty(), 0, 0)

    @property
    def in_view(self) -> Bools:
        """Which the newest frame showed."""
        return self.shoot.detection != UNSEEN

    def seen_within(self, seconds: float, now_ns: int) -> Bools:
        return now_ns - self.seen_ns <= seconds * NS

    def sight(self, rows: Ints, seen: Observations, stamp_ns: int) -> None:
        """Take the new sightings as they are, for a frame that moves with the camera."""
        self._store(rows, self._voted(rows, seen)[0], stamp_ns)
        self.filtered[rows] = seen.covariance

    def fuse(
        self, rows: Ints, seen: Observations, stamp_ns: int, eye: Floats, sway_m2: Floats
    ) -> None:
        """Blend in sightings from a camera at `eye`, of shoots that may have moved since."""
        before, (voted, share) = self.shoot[rows], self._voted(rows, seen)
        prior = self.filtered[rows] + sway_m2[:, None, None] * np.eye(3)
        # Now and then a shoot takes the depth of something else. Its bearing is still good.
        ray = unit(seen.bud - eye)
        expected = dot(ray, np.einsum("nij,nj->ni", prior + seen.covariance, ray))
        surplus = (dot(seen.bud - before.bud, ray) ** 2 - _OUTLIER_SIGMAS**2 * expected).clip(min=0)
        noise = seen.covariance + surplus[:, None, None] * outer(ray)

        gain = prior @ np.linalg.inv(prior + noise)
        keypoints = before.keypoints + (seen.keypoints - before.keypoints) @ gain.swapaxes(1, 2)
        filtered = prior - gain @ prior
        filtered = (filtered + filtered.swapaxes(1, 2)) / 2
        information = _blend(self.information[rows], np.linalg.inv(noise), share)
        bias = _blend(before.bias, seen.bias, share)
        # Repeating one view shrinks only the first term. New bearings shrink the second too.
        covariance = (1 - SHARED_ERROR) * (filtered + bias) + SHARED_ERROR * np.linalg.inv(
            information
        )
        radius = _blend(before.radius, seen.radius, share)
        fused = replace(voted, keypoints=keypoints, covariance=covariance, bias=bias, radius=radius)
        self._store(rows, fused, stamp_ns)
        self.filtered[rows], self.information[rows] = filtered, information

    def _voted(self, rows: Ints, seen: Observations) -> tuple[Observations, Floats]:
        """Count the sightings' votes. Return them regraded, and their share of each mean."""
        self.weight[rows] = self.weight[rows] * (1 - 1 / MEMORY_SIGHTINGS) + seen.score
        share = seen.score / self.weight[rows]
        self.votes[rows] = _blend(self.votes[rows], _votes(seen), share)
        odds = np.exp(self.votes[rows])
        score = _blend(self.shoot.score[rows], seen.score, share)
        return replace(
            seen, grade_probabilities=odds / odds.sum(1, keepdims=True), score=score
        ), share

    def _store(self, rows: Ints, shoots: Observations, stamp_ns: int) -> None:
        for name, column in vars(shoots).items():
            getattr(self.shoot, name)[rows] = column
        self.sightings[rows] += 1
        self.seen_ns[rows] = stamp_ns
        self.gone[rows] = False


def _votes(seen: Observations) -> Floats:
    return np.log(seen.grade_probabilities + 1e-4)


def _blend(old: Floats, new: Floats, share: Floats) -> Floats:
    return old + (new - old) * share.reshape(-1, *[1] * (old.ndim - 1))
