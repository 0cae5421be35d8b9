"""From shoots in an image to bearings and depths."""

import numpy as np

from tea_perception.core.arrays import Floats, unit
from tea_perception.core.grades import KEYPOINTS
from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.frames.frame import Frame
from tea_perception.locating.body_depth import measure_bodies
from tea_perception.locating.sightings import BodyDepths, Finds, Reading, Sightings
from tea_perception.settings import Settings

DISPARITY_NOISE_PX = 0.08
"""RealSense's guidance for a well-textured scene."""
_WORKING_DISTANCE_M = 0.3
_UNSUPPORTED_M = 0.008
"""The roughness of a body of which hardly any depth agrees."""
_NO_KEYPOINTS = Keypoints(np.empty((0, len(KEYPOINTS), 2)), *np.empty((3, 0, len(KEYPOINTS))))
_NO_MASK = Mask(np.zeros((1, 1)), 1.0)


def depth_noise_m(frame: Frame, settings: Settings) -> float:
    """Return the σ of depth at 1 m: as set, or else that of a stereo pair at this resolution."""
    focal_px = frame.depth_focal_px or frame.camera.fx
    return settings.depth_noise or DISPARITY_NOISE_PX / (focal_px * settings.stereo_baseline)


def locate(shoots: Shoots, frame: Frame, settings: Settings) -> Finds:
    """Return the shoots in the frame of the picks, but for those that depth shows to be too far."""
    camera, pose, count = frame.camera, frame.output.pose, len(shoots)
    points, mask = (shoots.keypoints, shoots.mask) if count else (_NO_KEYPOINTS, _NO_MASK)
    assert points is not None and mask is not None
    rows = np.arange(count)
    tip, base = points.xy[:, 0], points.xy[rows, shoots.grade + 1]
    bodies = measure_bodies(frame, mask, shoots.xyxy, tip, base, settings.min_depth)
    body_m = np.where(bodies.found, bodies.depth_m, _usual_depth(bodies.depth_m[bodies.found]))
    body_xy = np.where(bodies.found[:, None], bodies.pixel_xy, (tip + base) / 2)
    body = BodyDepths(
        point=pose.apply(camera.deproject(body_xy - 0.5, body_m)),
        noise_m=np.where(bodies.found, depth_noise_m(frame, settings) * body_m**2, np.inf),
        roughness_m=bodies.scatter_m + _UNSUPPORTED_M * (1 - bodies.support),
    )
    corners = np.stack([shoots.xyxy[:, [0, 2, 0, 2]], shoots.xyxy[:, [1, 1, 3, 3]]], -1)
    sideways = unit(base - tip)[:, ::-1] * (1, -1)
    half_width_px = np.abs(np.einsum("nki,ni->nk", corners - base[:, None], sideways)).mean(1)
    reading = Reading(points, shoots.grade_probabilities, shoots.score)
    finds = Finds(
        Sightings.of(reading, body, camera, pose.rotation, pose.translation),
        half_width_px * body_m / camera.fx,
        rows,
    )
    return finds[~(bodies.found & (bodies.depth_m > settings.max_depth))]


def _usual_depth(measured_m: Floats) -> float:
    return float(np.median(measured_m)) if len(measured_m) else _WORKING_DISTANCE_M
