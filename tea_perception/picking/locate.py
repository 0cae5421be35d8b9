"""From shoots in an image to shoots in space."""

from collections import Counter

import numpy as np

from tea_perception.arrays import Floats, outer, unit
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.picking.body_depth import measure_bodies
from tea_perception.picking.cut import leaves_taken
from tea_perception.picking.observations import Observations
from tea_perception.settings import Settings


def locate(shoots: Shoots, frame: Frame, settings: Settings) -> tuple[Observations, Counter[str]]:
    """Return the shoots that have enough depth, in the optical frame, and why others had not."""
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

    node = rows, leaves_taken(seen, settings) + 1
    spread_m = points.spread_px[node] * pixel_m
    across = spread_m**2 * (1.0 + 0.6 * (1 - points.visible[node]))
    along = (
        (1.6 * spread_m) ** 2
        + (0.5 * bodies.scatter_m) ** 2
        + (settings.depth_noise * bodies.depth_m**2) ** 2
    )
    bias = outer(keypoints[node] * settings.depth_bias) / 3
    covariance = _round_ray(keypoints[node], across, along) + settings.pose_noise**2 * np.eye(3)

    corners = np.stack([shoots.xyxy[:, [0, 2, 0, 2]], shoots.xyxy[:, [1, 1, 3, 3]]], -1)
    sideways = unit(base - tip)[:, ::-1] * (1, -1)
    half_width_px = np.abs(np.einsum("nki,ni->nk", corners - base[:, None], sideways)).mean(1)
    observations = Observations(
        keypoints,
        covariance + bias,
        bias,
        camera.deproject(bodies.pixel_xy - 0.5, bodies.depth_m),
        half_width_px * pixel_m,
        shoots.grade_probabilities,
        shoots.score,
    )
    far = bodies.found & (bodies.depth_m > settings.max_depth)
    abstained = Counter(no_depth=int((~bodies.found).sum()), too_far=int(far.sum()))
    return observations[bodies.found & ~far], +abstained


def _round_ray(points: Floats, across: Floats, along: Floats) -> Floats:
    """Return (N, 3, 3) covariances from variances across and along the ray to each point."""
    ray = outer(unit(points))
    return across[:, None, None] * (np.eye(3) - ray) + along[:, None, None] * ray
