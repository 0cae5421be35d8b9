"""The hand-eye equation AX = XB, with the images' time offset and depth's scale.

Its eight unknowns are one vector, which the slices below index.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats
from tea_perception.setup_check.matching import Match

TRANSLATION, ROTATION, TIME_OFFSET, DEPTH_SCALE = slice(0, 3), slice(3, 6), 6, 7
"""The true optical frame in the recorded one, in metres and as a rotation vector; seconds to add
to the images' stamps; and the logarithm of measured depth over true depth."""
UNKNOWNS = 8
NO_ERRORS: Floats = np.zeros(UNKNOWNS)
_STEP = 1e-5


class CameraPath(Protocol):
    def at(self, seconds: Floats, offset_s: float) -> tuple[Rotation, Floats]:
        """Return where tf has the optical frame, so long after each of N images' stamps."""


class Problem(Protocol):
    seconds: Floats

    def residuals_m(self, errors: Floats) -> Floats: ...


def camera_poses(
    trajectory: CameraPath, seconds: Floats, errors: Floats
) -> tuple[Rotation, Floats]:
    """Return where the optical frame was for images with these stamps, were those the errors."""
    rotation, position = trajectory.at(seconds, errors[TIME_OFFSET])
    true_position = position + rotation.apply(errors[TRANSLATION])
    return rotation * Rotation.from_rotvec(errors[ROTATION]), true_position


class HandEyeProblem:
    def __init__(self, trajectory: CameraPath, matches: Sequence[Match]) -> None:
        self._trajectory = trajectory
        self.seconds = np.array([match.seconds for match in matches])
        """(N, 2)."""
        self._turn = Rotation.from_matrix([match.motion.rotation for match in matches])
        self._old = np.array([match.centre for match in matches])
        self._new = np.array([match.motion.apply(match.centre) for match in matches])

    def residuals_m(self, errors: Floats) -> Floats:
        """Return (N, 6): how the bush seems to move between each two views, though it is still.

        The first three are its shift, and the others its turn times its distance, both in the
        axes of the new view.
        """
        (old, old_at), (new, new_at) = (
            camera_poses(self._trajectory, seconds, errors) for seconds in self.seconds.T
        )
        scale = np.exp(errors[DEPTH_SCALE])
        by_old = old.apply(self._old / scale) + old_at
        shift = self._new / scale - new.inv().apply(by_old - new_at)
        turn = (self._turn * old.inv() * new).as_rotvec()
        # In measured metres: in true ones, a larger scale would shrink the noise of depth.
        return np.hstack([shift * scale, turn * self._new[:, 2:]])


class LinearProblem:
    """A problem near one estimate. Solving it costs a tenth as much."""

    def __init__(self, problem: Problem, near: Floats) -> None:
        self.seconds, self._near = problem.seconds, near
        self._residuals_m = problem.residuals_m(near)
        ahead = [problem.residuals_m(near + step) for step in _STEP * np.eye(UNKNOWNS)]
        self._slopes = (np.stack(ahead, -1) - self._residuals_m[..., None]) / _STEP

    def residuals_m(self, errors: Floats) -> Floats:
        return self._residuals_m + self._slopes @ (errors - self._near)
