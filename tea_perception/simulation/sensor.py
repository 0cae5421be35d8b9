"""What a stereo depth camera makes of a perfect depth image."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Bools, Floats
from tea_perception.frames.camera import Camera
from tea_perception.locating.locate import DISPARITY_NOISE_PX
from tea_perception.simulation.viewpoint import pinhole

THIN_PX = 7
"""The matching window: what is thinner mostly takes the depth behind it."""
_STEP_M = 0.008


@dataclass(frozen=True)
class Sensor:
    camera: Camera
    baseline_m: float
    min_depth_m: float

    @property
    def stand_off_m(self) -> float:
        """How much further from the shoots it must stay than a D405."""
        return self.min_depth_m - SENSORS["d405"].min_depth_m


SENSORS = {
    "d405": Sensor(pinhole(1280, 720, 653.0), 0.018, 0.07),
    "d435": Sensor(pinhole(1280, 720, 915.0), 0.050, 0.28),
}


def degrade(depth_m: Floats, sensor: Sensor, bias: float, rng: np.random.Generator) -> Floats:
    """Return measured depth, 0 where there is none. `bias` scales all of it."""
    focal_baseline = sensor.camera.fx * sensor.baseline_m
    true = (focal_baseline / np.where(depth_m > 0, depth_m, np.inf)).astype(np.float32)

    def patches(size_px: int) -> Floats:
        """Noise of unit variance that is smooth over about this many pixels."""
        coarse = rng.standard_normal([side // size_px + 2 for side in true.shape], np.float32)
        field = cv2.resize(coarse, true.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return field / field.std()

    # Four thin stems in five are lost to the background.
    thick = cv2.morphologyEx(true, cv2.MORPH_OPEN, _disc(THIN_PX))
    disparity = np.where(patches(16) < 0.85, thick, true)
    # The nearer surface bleeds up to three pixels over an edge, and some edges smear into a ramp.
    bleed = patches(10)
    grown = [cv2.dilate(disparity, _disc(size)) for size in (7, 3)]
    disparity = np.select([bleed > 0.7, bleed > -0.5], grown, disparity)
    disparity = np.where(patches(8) > 0.6, cv2.blur(disparity, (5, 5)), disparity)

    step = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, _disc(5))
    at_edge = step * focal_baseline > _STEP_M * disparity**2
    holes = _hidden_from_right(disparity) | (at_edge & (patches(6) > 0.25)) | (patches(14) > 1.5)
    disparity = disparity + DISPARITY_NOISE_PX * patches(4)
    measured = focal_baseline * (1 + bias) / np.maximum(disparity, 1e-3)
    return np.where(holes | (true < 1) | (measured < sensor.min_depth_m), 0, measured)


def _hidden_from_right(disparity: Floats) -> Bools:
    """Depth needs both lenses: there is none left of a near edge, or along the image's left."""
    column = np.arange(disparity.shape[1], dtype=np.float32) - disparity
    leftmost_so_far = np.minimum.accumulate(column[:, ::-1], 1)[:, ::-1]
    return (column > leftmost_so_far + 0.5) | (column < 0)


def _disc(size_px: int) -> Floats:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size_px, size_px)))
