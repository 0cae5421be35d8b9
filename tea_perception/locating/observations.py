"""Shoots in 3D."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.frames.pose import Pose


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

    @classmethod
    def empty(cls) -> "Observations":
        shapes = [(len(KEYPOINTS), 3), (3, 3), (3, 3), (3,), (), (len(GRADES),), ()]
        return cls(*(np.empty((0, *shape)) for shape in shapes))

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
        return Observations(
            pose.apply(self.keypoints),
            turn @ self.covariance @ turn.T,
            turn @ self.bias @ turn.T,
            pose.apply(self.body),
            self.radius,
            self.grade_probabilities,
            self.score,
        )
