"""Shoots in 3D."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.frames.pose import Pose

UNSEEN = -1


@dataclass(frozen=True)
class Observations(Rows):
    """What is known of N shoots, from one frame or fused from many, in metres."""

    keypoints: Floats
    """(N, 5, 3). One past the shoot's last leaf is where that leaf's node would be."""
    covariance: Floats
    """(N, 3, 3) of the node above the cut."""
    bias: Floats
    """(N, 3, 3): the part of `covariance` that comes from the depth's scale."""
    body: Floats
    """(N, 3): a point on the shoot at which depth was measured."""
    radius: Floats
    """How far the leaves reach from the stem."""
    grade_probabilities: Floats
    score: Floats
    floor_m: Floats
    """σ that the shoot repeats in every view. No filter may weigh it, so `covariance` omits it."""
    detection: Ints
    """Its row in the newest frame's `Shoots`, or `UNSEEN`."""

    @classmethod
    def empty(cls) -> "Observations":
        return cls(
            keypoints=np.empty((0, len(KEYPOINTS), 3)),
            covariance=np.empty((0, 3, 3)),
            bias=np.empty((0, 3, 3)),
            body=np.empty((0, 3)),
            radius=np.empty(0),
            grade_probabilities=np.empty((0, len(GRADES))),
            score=np.empty(0),
            floor_m=np.empty(0),
            detection=np.empty(0, int),
        )

    @property
    def grade(self) -> Ints:
        return self.grade_probabilities.argmax(1)

    @property
    def bud(self) -> Floats:
        """(N, 3): the bud's base, the lowest point that shoots of every grade have."""
        return self.keypoints[:, 1]

    def moved(self, pose: Pose) -> "Observations":
        """Return the same shoots in the pose's parent frame."""
        turn = pose.rotation
        return replace(
            self,
            keypoints=pose.apply(self.keypoints),
            covariance=turn @ self.covariance @ turn.T,
            bias=turn @ self.bias @ turn.T,
            body=pose.apply(self.body),
        )
