"""How a simulated camera moves: the pose of its optical frame in `world`, for each frame."""

import math

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.frames.pose import Pose
from tea_perception.simulation.plant.canopy import table_height
from tea_perception.simulation.viewpoint import looking_at, looking_at_row

MAX_TRAVEL_M = 0.8
SWEEP_DISTANCE_M = 0.2
SWEEP_PERIOD_NS = 400_000_000
"""Short enough that neither the camera nor tf seems to have stopped between two views."""

_SIDES_YAW_PITCH_RAD = np.radians([(-70, 38), (-25, 48), (25, 38), (70, 48)])
_ACROSS_M = (-0.16, 0.04, 0.24)
_COLUMN_STEP_M = 0.24
_MAX_COLUMNS = 7
"""As many as fit on the row."""
_AIM_ABOVE_TABLE_M = 0.02


def pass_poses(travel_m: Floats, distance_m: float, pitch: float, yaw: float) -> list[Pose]:
    """A straight pass, centred on the row's middle, which turns back after `MAX_TRAVEL_M`."""
    along = _there_and_back(travel_m, MAX_TRAVEL_M)
    return [looking_at_row(x, distance_m, pitch, yaw) for x in along - along.max() / 2]


def sweep_poses(frames: int, distance_m: float = SWEEP_DISTANCE_M) -> list[Pose]:
    """Close views of a grid of places on the plucking table, centred on the row's middle.

    Each place is seen from four sides in turn. The camera snakes across the row, three places
    at a time, and turns back at the row's end.
    """
    columns = math.ceil(frames / len(_SIDES_YAW_PITCH_RAD) / len(_ACROSS_M))
    along = _COLUMN_STEP_M * _there_and_back(np.arange(columns, dtype=float), _MAX_COLUMNS - 1)
    places = [
        np.array([x, y, table_height(np.array(y)) + _AIM_ABOVE_TABLE_M])
        for column, x in enumerate(along - along.max() / 2)
        for y in _ACROSS_M[:: (-1) ** column]
    ]
    return [
        looking_at(place, distance_m, pitch, yaw)
        for number, place in enumerate(places)
        for yaw, pitch in _SIDES_YAW_PITCH_RAD[:: (-1) ** number]
    ][:frames]


def _there_and_back(travel: Floats, length: float) -> Floats:
    return length - np.abs(travel % (2 * length) - length)
