"""Rigid transforms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError


@dataclass(frozen=True)
class Pose:
    """Takes points from a child frame to its parent: `rotation @ point + translation`."""

    rotation: Floats
    translation: Floats

    @classmethod
    def identity(cls) -> "Pose":
        return cls(np.eye(3), np.zeros(3))

    @classmethod
    def from_quaternion(cls, translation: ArrayLike, xyzw: ArrayLike) -> "Pose":
        position, quaternion = np.array(translation, float), np.array(xyzw, float)
        if not (np.isfinite(position).all() and abs(np.linalg.norm(quaternion) - 1) < 0.01):
            raise InputError(
                f"a transform has translation {position.tolist()} and rotation "
                f"{quaternion.tolist()}; it needs finite numbers and a unit quaternion"
            )
        return cls(Rotation.from_quat(quaternion).as_matrix(), position)

    @property
    def xyzw(self) -> Floats:
        return Rotation.from_matrix(self.rotation).as_quat()

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.rotation.T @ self.translation)

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(self.rotation @ other.rotation, self.apply(other.translation))

    def apply(self, points: Floats) -> Floats:
        """Return (..., 3) points in the parent frame."""
        return points @ self.rotation.T + self.translation

    def is_near(self, other: "Pose", within_m: float, within_rad: float) -> bool:
        """Whether two cameras stand in one place, and look the same way."""
        gap, cosine = (
            self.translation - other.translation,
            self.rotation[:, 2] @ other.rotation[:, 2],
        )
        return bool(gap @ gap < within_m**2 and cosine > np.cos(within_rad))


OPTICAL_IN_BODY = Pose(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.zeros(3))
"""A body frame has x forward and z up; its optical frame has z forward and y down (REP 103)."""
