"""From shoots in an image to shoots in space."""

from collections import Counter

import numpy as np

from tea_perception.core.arrays import outer, unit
from tea_perception.core.reasons import Reason
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.locating import uncertainty
from tea_perception.locating.body_depth import measure_bodies
from tea_perception.locating.observations import Observations
from tea_perception.models.calibration import Calibration
from tea_perception.settings import Settings

DISPARITY_NOISE_PX = 0.08
"""RealSense's guidance for a well-textured scene."""


def depth_noise_m(frame: Frame, settings: Settings) -> float:
    """Return the σ of depth at 1 m: as set, or else that of a stereo pair at this resolution."""
    focal_px = frame.depth_focal_px or frame.camera.fx
    return settings.depth_noise or DISPARITY_NOISE_PX / (focal_px * settings.stereo_baseline)


def locate(
    shoots: Shoots, frame: Frame, settings: Settings, calibration: Calibration, max_leaves: int
) -> tuple[Observations, Counter[Reason]]:
    """Return the shoots that have enough depth, in the optical frame, and why others had not.

    The covariance is that of a shoot's lowest node, counting no more than `max_leaves` leaves.
    """
    if not len(shoots):
        return Observations.empty(), Counter()
    assert shoots.keypoints is not None and shoots.mask is not None
    camera, points = frame.camera, shoots.keypoints
    rows, seen = np.arange(len(shoots)), shoots.grade
    tip, base = points.xy[:, 0], points.xy[rows, seen + 1]
    bodies = measure_bodies(frame, shoots.mask, shoots.xyxy, tip, base, settings.min_depth)
    pixel_m = bodies.depth_m / camera.fx
    depth_m = bodies.depth_m[:, None] + points.behind_px * pixel_m[:, None]
    keypoints = camera.deproject(points.xy - 0.5, depth_m)

    top, lowest = keypoints[:, 0], keypoints[rows, seen + 1]
    covered = uncertainty.covered_share(frame, top, lowest)
    grades = uncertainty.allowing_for_hidden_leaves(
        calibration, shoots.grade_probabilities, covered
    )
    node = rows, np.minimum(grades.argmax(1), max_leaves) + 1
    crowded = uncertainty.crowding(shoots.xyxy)
    distrust = uncertainty.distrust(
        calibration, shoots.score, points.visible[node], covered, crowded
    )
    covariance = uncertainty.node_covariance(
        calibration,
        keypoints[node],
        unit(top - lowest),
        spread_m=points.spread_px[node] * pixel_m * distrust,
        scatter_m=bodies.scatter_m,
        noise_m=depth_noise_m(frame, settings) * bodies.depth_m**2,
    )
    covariance += settings.pose_noise**2 * np.eye(3)
    bias = outer(keypoints[node] * settings.depth_bias) / 3

    corners = np.stack([shoots.xyxy[:, [0, 2, 0, 2]], shoots.xyxy[:, [1, 1, 3, 3]]], -1)
    sideways = unit(base - tip)[:, ::-1] * (1, -1)
    half_width_px = np.abs(np.einsum("nki,ni->nk", corners - base[:, None], sideways)).mean(1)
    observations = Observations(
        keypoints=keypoints,
        covariance=covariance + bias,
        bias=bias,
        body=camera.deproject(bodies.pixel_xy - 0.5, bodies.depth_m),
        radius=half_width_px * pixel_m,
        grade_probabilities=grades,
        score=shoots.score,
        floor_m=np.full(len(shoots), calibration.floor_mm / 1000),
        detection=rows,
    )
    far = bodies.found & (bodies.depth_m > settings.max_depth)
    unlocated = {Reason.NO_DEPTH: int((~bodies.found).sum()), Reason.TOO_FAR: int(far.sum())}
    return observations[bodies.found & ~far], Counter(unlocated)
