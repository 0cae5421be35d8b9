"""Where a picker's camera is, and what it sees."""

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import OPTICAL_IN_BODY, Pose
from tea_perception.simulation.plant.canopy import ROW_HEIGHT_M

DISTANCE_RANGE_M = (0.20, 0.35)
PITCH_RANGE_RAD = (np.radians(30), np.radians(60))


def pinhole(width: int, height: int, focal_px: float) -> Camera:
    return Camera(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)


def looking_at_row(
    along_m: float, distance_m: float, pitch: float, yaw: float = 0.0, roll: float = 0.0
) -> Pose:
    """Return the optical frame of a camera aimed at the shoots on the row's crest."""
    return looking_at(np.array([along_m, 0, ROW_HEIGHT_M + 0.02]), distance_m, pitch, yaw, roll)


def looking_at(
    point: Floats, distance_m: float, pitch: float, yaw: float, roll: float = 0.0
) -> Pose:
    """Return the optical frame of a camera aimed at a point.

    At a yaw of 0 it looks across the row, towards +y.
    """
    body = Rotation.from_euler("ZYX", [np.pi / 2 + yaw, pitch, roll]).as_matrix()
    return Pose(body, point - body[:, 0] * distance_m) @ OPTICAL_IN_BODY
