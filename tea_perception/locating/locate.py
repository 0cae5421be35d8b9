"""From shoots in an image to bearings and depths."""

import numpy as np

from tea_perception.core.arrays import Floats, length, unit
from tea_perception.core.grades import KEYPOINTS
from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.frames.frame import Frame
from tea_perception.locating import uncertainty
from tea_perception.locating.body_depth import measure_bodies
from tea_perception.locating.sightings import Sightings
from tea_perception.settings import Settings

DISPARITY_NOISE_PX = 0.08
"""RealSense's guidance for a well-textured scene."""
_WORKING_DISTANCE_M = 0.3
_NO_KEYPOINTS = Keypoints(np.empty((0, len(KEYPOINTS), 2)), *np.empty((3, 0, len(KEYPOINTS))))
_NO_MASK = Mask(np.zeros((1, 1)), 1.0)


def depth_noise_m(frame: Frame, settings: Settings) -> float:
    """Return the σ of depth at 1 m: as set, or else that of a stereo pair at this resolution."""
    focal_px = frame.depth_focal_px or frame.camera.fx
    return settings.depth_noise or DISPARITY_NOISE_PX / (focal_px * settings.stereo_baseline)


def locate(shoots: Shoots, frame: Frame, settings: Settings) -> Sightings:
    """Return the shoots in the optical frame, but for those that depth shows to be too far."""
    camera, count = frame.camera, len(shoots)
    points, mask = (shoots.keypoints, shoots.mask) if count else (_NO_KEYPOINTS, _NO_MASK)
    assert points is not None and mask is not None
    rows, lowest = np.arange(count), shoots.grade + 1
    tip, base = points.xy[:, 0], points.xy[rows, lowest]
    bodies = measure_bodies(frame, mask, shoots.xyxy, tip, base, settings.min_depth)
    far = bodies.found & (bodies.depth_m > settings.max_depth)
    body_m = np.where(bodies.found, bodies.depth_m, _usual_depth(bodies.depth_m[bodies.found]))
    depth_m = body_m[:, None] * (1 + points.behind_px / camera.fx)
    keypoints = camera.deproject(points.xy - 0.5, depth_m)

    corners = np.stack([shoots.xyxy[:, [0, 2, 0, 2]], shoots.xyxy[:, [1, 1, 3, 3]]], -1)
    sideways = unit(base - tip)[:, ::-1] * (1, -1)
    half_width_px = np.abs(np.einsum("nki,ni->nk", corners - base[:, None], sideways)).mean(1)
    body_xy = np.where(bodies.found[:, None], bodies.pixel_xy, (tip + base) / 2)
    # Off the optical axis a pixel spans a smaller angle.
    pixel_rad = body_m / length(keypoints[:, 1]) / camera.fx
    sightings = Sightings(
        eye=np.zeros((count, 3)),
        rays=unit(keypoints),
        range_m=length(keypoints),
        has_depth=bodies.found,
        body=camera.deproject(body_xy - 0.5, body_m),
        scatter_m=bodies.scatter_m,
        support=bodies.support,
        noise_m=depth_noise_m(frame, settings) * body_m**2,
        spread_rad=points.spread_px * pixel_rad[:, None],
        visible=points.visible,
        radius_rad=half_width_px * pixel_rad,
        grade_probabilities=shoots.grade_probabilities if shoots.votes is None else shoots.votes,
        score=shoots.score,
        covered=uncertainty.covered_share(frame, keypoints[:, 0], keypoints[rows, lowest]),
        crowded=uncertainty.crowding(shoots.xyxy),
        detection=rows,
    )
    return sightings[~far]


def _usual_depth(measured_m: Floats) -> float:
    return float(np.median(measured_m)) if len(measured_m) else _WORKING_DISTANCE_M
