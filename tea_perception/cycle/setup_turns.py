"""Leading a wrist camera through the turns that show its mount, before the first pick."""

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import length
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.settings import Settings
from tea_perception.setup_check.turns import TURNS_DEG, setup_views

_SPOT_M, _REACHED_RAD = 0.025, np.radians(6)
_FIT_NS = NS
"""The estimate of the set-up takes in the last turns when the camera has stood for so long."""


class SetupTurns:
    """The turns, and last the way back, are about wherever the camera has come to rest."""

    def __init__(self) -> None:
        self._views: list[Pose] = []
        self._taken = self._frames = self._ended_ns = 0
        self.view: Pose | None = None
        """Where the camera must go. None while it has to hold still, and at the end."""
        self.done = False

    def watch(self, frame: Frame, settings: Settings) -> None:
        pose = frame.output.pose
        if self._taken > len(TURNS_DEG):
            self._ended_ns = self._ended_ns or frame.stamp_ns
            self.done = frame.stamp_ns - self._ended_ns >= _FIT_NS
            return
        if not self._views or length(pose.translation - self._views[-1].translation) > _SPOT_M:
            self._views = [*setup_views(pose), pose]
        turn = Rotation.from_matrix(pose.rotation.T @ self._views[self._taken].rotation)
        self._frames = self._frames + 1 if turn.magnitude() < _REACHED_RAD else 0
        if self._frames >= settings.confirm_frames:
            self.skip()
        else:
            self.view = None if self._frames else self._views[self._taken]

    def skip(self) -> None:
        self._taken, self._frames, self.view = self._taken + 1, 0, None
