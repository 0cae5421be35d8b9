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
SETUP_PERIOD_NS = 200_000_000
SETUP_TF_PERIOD_NS = 10_000_000
SETUP_FRAMES = 60
"""Once round its stops."""

_SETUP_STOPS = np.array(
    [
        # Along the row and further off, in metres; yaw, pitch and roll, in degrees.
        (-0.06, 0.00, -25, 40, 0),
        (0.06, 0.02, 15, 40, 30),
        (0.04, 0.10, 20, 70, -15),
        (-0.06, 0.00, -15, 65, -30),
        (0.06, 0.08, -25, 38, 20),
        (-0.04, 0.00, 20, 60, 10),
    ]
)
_SETUP_HALT_S, _SETUP_MOVE_S = 0.3, 1.7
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


def setup_poses(seconds: Floats, distance_m: float) -> list[Pose]:
    """An arm's smooth moves between halts, which turn the camera about each of its axes.

    It keeps one part of the bush in view, and goes round its stops again and again.
    """
    move, into_s = np.divmod(seconds, _SETUP_HALT_S + _SETUP_MOVE_S)
    start, end = (_SETUP_STOPS.take(move.astype(int) + n, 0, mode="wrap") for n in (0, 1))
    phase = ((into_s - _SETUP_HALT_S) / _SETUP_MOVE_S).clip(0, 1)
    places = start + (end - start) * (1 - np.cos(np.pi * phase))[:, None] / 2
    return [
        looking_at_row(along, distance_m + further, pitch, yaw, roll)
        for (along, further), (yaw, pitch, roll) in zip(
            places[:, :2], np.radians(places[:, 2:]), strict=True
        )
    ]


def _there_and_back(travel: Floats, length: float) -> Floats:
    return length - np.abs(travel % (2 * length) - length)
