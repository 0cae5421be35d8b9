"""The views that show a wrist camera's mount, without taking the camera anywhere new."""

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.frames.pose import Pose

TURNS_DEG = ((0, 0, 30), (0, 22, 0), (-16, 0, -15), (0, -22, 0), (0, 0, -30), (16, 0, 15))
"""Rotation vectors in the optical frame: tilt, pan and roll."""


def setup_views(home: Pose) -> list[Pose]:
    """Return poses of the optical frame that turn it on the spot."""
    turns = Rotation.from_rotvec(np.radians(TURNS_DEG)).as_matrix()
    return [Pose(home.rotation @ turn, home.translation) for turn in turns]
