"""Where the camera stands for a training picture."""

import numpy as np

from tea_perception.core.arrays import length
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.sensor import Sensor
from tea_perception.simulation.viewpoint import (
    DISTANCE_RANGE_M,
    PITCH_RANGE_RAD,
    looking_at,
    looking_at_row,
    pinhole,
)

SIZE_XY = (704, 416)
TILE_XY = (176, 208)
_BUD_PX = (14, 70, 105)
"""The least, likeliest and most length of a typical bud in a picture, on a log scale."""
_CLOSE_BUD_PX = (42, 80)

Viewpoint = tuple[Camera, Pose, float]
"""The last is the distance to the shoots, in metres."""


def passing_view(sensor: Sensor, rng: np.random.Generator) -> Viewpoint:
    """Look at the row's crest, from a little beyond a recording's range on every side."""
    camera = pinhole(*SIZE_XY, sensor.camera.fx * SIZE_XY[0] / sensor.camera.width)
    distance_m, pitch = _passing_stand(sensor, rng)
    pose = looking_at_row(rng.uniform(-0.25, 0.25), distance_m, pitch, rng.uniform(-np.pi, np.pi))
    return camera, pose, distance_m


def free_view(sight: Sight, rng: np.random.Generator) -> Viewpoint:
    """Aim at a shoot from 10 to 50 cm and from level to overhead, from outside the foliage."""
    tip, base = sight.plant.shoots.keypoints[:, :2].swapaxes(0, 1)
    bud_m = np.median(length(tip - base))
    central = np.flatnonzero((np.abs(base[:, :2]) < 0.22).all(1))
    while True:
        distance_m, bud_px = rng.uniform(0.1, 0.5), np.exp(rng.triangular(*np.log(_BUD_PX)))
        focal_px = np.clip(bud_px * distance_m / bud_m, 0.47 * SIZE_XY[0], 3 * SIZE_XY[0])
        pitch = _free_pitch(rng)
        aim = max(base[rng.choice(central, 3)], key=lambda point: point[2])
        # Lower, so that the bush fills the picture and not the sky.
        aim = aim - (0, 0, rng.uniform(0, 0.3) * SIZE_XY[1] * distance_m / focal_px)
        pose = looking_at(aim, distance_m, pitch, rng.uniform(-np.pi, np.pi))
        spread = rng.uniform(-0.4, 0.4, (60, 2)) * SIZE_XY / focal_px
        rays = np.column_stack([spread, np.ones(len(spread))]) @ pose.rotation.T
        reach = sight.cast(pose.translation, rays).reach / distance_m
        if np.mean(reach < 0.55) < 0.15 and np.mean(reach < 1.3) > 0.1:
            return pinhole(*SIZE_XY, focal_px), pose, distance_m


def close_view(sight: Sight, sensor: Sensor | None, rng: np.random.Generator) -> Viewpoint:
    """Fill a tile with one shoot whose bud's base shows. A sensor keeps its own resolution."""
    tip, base = sight.plant.shoots.keypoints[:, :2].swapaxes(0, 1)
    while True:
        shoot = max(rng.integers(len(base), size=2), key=lambda row: base[row, 2])
        if sensor:
            (distance_m, pitch), focal_px = _passing_stand(sensor, rng), sensor.camera.fx
        else:
            distance_m, pitch = rng.uniform(0.1, 0.5), _free_pitch(rng)
            bud_m = float(length(tip[shoot] - base[shoot]))
            focal_px = rng.uniform(*_CLOSE_BUD_PX) * distance_m / bud_m
        aim = base[shoot] + rng.normal(0, 8, 3) * distance_m / focal_px
        pose = looking_at(aim, distance_m, pitch, rng.uniform(-np.pi, np.pi))
        # A leaf of its own may hide the bud, so what is just in front does not count.
        rays = np.array([base[shoot], tip[shoot]]) - pose.translation
        in_front_m = (1 - sight.cast(pose.translation, rays).reach) * distance_m
        if (in_front_m < (0.005, 0.015)).all():
            return pinhole(*TILE_XY, focal_px), pose, distance_m


def _passing_stand(sensor: Sensor, rng: np.random.Generator) -> tuple[float, float]:
    distance_m = rng.uniform(*DISTANCE_RANGE_M) * rng.uniform(0.85, 1.1) + sensor.stand_off_m
    return distance_m, rng.uniform(*PITCH_RANGE_RAD) + rng.normal(0, 0.08)


def _free_pitch(rng: np.random.Generator) -> float:
    return np.radians(rng.uniform(55, 90) if rng.random() < 0.15 else rng.triangular(5, 28, 65))
