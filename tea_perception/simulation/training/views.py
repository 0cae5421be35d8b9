"""Where the camera stands for a training picture."""

import numpy as np

from tea_perception.core.arrays import length
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.plant.canopy import table_height
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.sensor import Sensor
from tea_perception.simulation.viewpoint import looking_at, pinhole

SIZE_XY = (704, 512)
_BUD_PX = (18, 65, 130)
"""The least, likeliest and most length of a typical bud in a picture, on a log scale."""
_CLOSE_M, _ANY_M, _CLOSE_SHARE = (0.16, 0.25), (0.13, 0.4), 0.55
_PITCH_RAD = (np.radians(15), np.radians(42), np.radians(68))

Viewpoint = tuple[Camera, Pose, float]
"""The last is the distance to the shoots, in metres."""


def sensor_view(sight: Sight, sensor: Sensor, rng: np.random.Generator) -> Viewpoint:
    """Look at the plucking table from any side, as a wrist camera does."""
    while True:
        distance_m = rng.uniform(*(_CLOSE_M if rng.random() < _CLOSE_SHARE else _ANY_M))
        distance_m += sensor.stand_off_m * rng.uniform(0, 1)
        x, y = rng.uniform(-1, 1, 2) * (0.2, 0.24)
        aim = np.array([x, y, table_height(y) + 0.02])
        pose = looking_at(aim, distance_m, rng.triangular(*_PITCH_RAD), rng.uniform(-np.pi, np.pi))
        if _has_a_clear_view(sight, sensor.camera, pose, distance_m, rng):
            return sensor.camera, pose, distance_m


def free_view(sight: Sight, rng: np.random.Generator) -> Viewpoint:
    """Aim at a shoot from 10 to 50 cm and from level to overhead, from outside the foliage."""
    tip, base = sight.plant.shoots.keypoints[:, :2].swapaxes(0, 1)
    bud_m = np.median(length(tip - base))
    central = np.argsort(np.abs(base[:, :2]).max(1))[: len(base) // 3 + 1]
    while True:
        distance_m, bud_px = rng.uniform(0.1, 0.5), np.exp(rng.triangular(*np.log(_BUD_PX)))
        focal_px = np.clip(bud_px * distance_m / bud_m, 0.47 * SIZE_XY[0], 3 * SIZE_XY[0])
        pitch = _free_pitch(rng)
        aim = max(base[rng.choice(central, 3)], key=lambda point: point[2])
        # Lower, so that the bush fills the picture and not the sky.
        aim = aim - (0, 0, rng.uniform(0, 0.3) * SIZE_XY[1] * distance_m / focal_px)
        pose = looking_at(aim, distance_m, pitch, rng.uniform(-np.pi, np.pi))
        if _has_a_clear_view(sight, camera := pinhole(*SIZE_XY, focal_px), pose, distance_m, rng):
            return camera, pose, distance_m


def _has_a_clear_view(
    sight: Sight, camera: Camera, pose: Pose, distance_m: float, rng: np.random.Generator
) -> bool:
    spread = rng.uniform(-0.4, 0.4, (60, 2)) * (camera.width, camera.height) / camera.fx
    rays = np.column_stack([spread, np.ones(len(spread))]) @ pose.rotation.T
    reach = sight.cast(pose.translation, rays).reach / distance_m
    return bool(np.mean(reach < 0.45) < 0.15 and np.mean(reach < 1.3) > 0.05)


def _free_pitch(rng: np.random.Generator) -> float:
    return np.radians(rng.uniform(55, 90) if rng.random() < 0.15 else rng.triangular(5, 28, 65))
