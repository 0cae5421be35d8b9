"""What disturbs all shoots alike, learned from the map: errors of pose, wind, and depth's scale."""

import numpy as np

from tea_perception.core.arrays import Floats, Ints
from tea_perception.settings import Settings
from tea_perception.tracking.alignment import LEAST_NOISE_M, align
from tea_perception.tracking.depth_scale import DepthScale
from tea_perception.tracking.fusion import Conditions
from tea_perception.tracking.kept_views import KeptViews
from tea_perception.tracking.shoot_map import ShootMap
from tea_perception.tracking.sway import RADIANS_A_SECOND, measure_sway
from tea_perception.tracking.tracks import SURE_SCORE

_MOST_SHOOTS = 120
_FIRST_NOISE_M = 0.001
_NOTICEABLE_SWAY_M = 0.0005


class Disturbances:
    def __init__(self) -> None:
        self.depth_scale = DepthScale()
        self.sway_m: float | None = None
        """σ of a shoot's place on each level axis; None until it has been measured."""
        self.pose_noise_m = 0.0
        """σ of the camera's position on each axis; 0 until it has been measured."""
        self._fused_sway_m, self._revisions = 0.0, 0

    def conditions(self, settings: Settings) -> Conditions:
        sway_m = max(self.sway_m or 0.0, settings.sway_speed / RADIANS_A_SECOND)
        scale = self.depth_scale
        return Conditions(sway_m, scale.ratio, scale.variance(settings.depth_bias))

    def slack_m(self, settings: Settings) -> float:
        """Return σ of where a new frame shows a shoot, before it has been aligned."""
        pose_noise_m = max(self.pose_noise_m - LEAST_NOISE_M, settings.pose_noise)
        return float(np.hypot(self.conditions(settings).sway_m, pose_noise_m))

    def unsteady(self, settings: Settings) -> Floats:
        """Return the (3, 3) covariance of how far a shoot is from where an arm aims."""
        return self.swaying(settings) + settings.pose_noise**2 * np.eye(3)

    def swaying(self, settings: Settings) -> Floats:
        """Return the wind's part of that. An arm that follows a shoot lags by some of its swing."""
        share = min(RADIANS_A_SECOND * settings.servo_delay, 1) or 1
        return (share * self.conditions(settings).sway_m) ** 2 * np.diag([1.0, 1, 0])

    def learn(self, shoots: ShootMap, rows: Ints, views: KeptViews, settings: Settings) -> None:
        """Measure all three on those tracks, and fuse again the tracks that this changes."""
        tracks, estimate = shoots.tracks, shoots.tracks.estimate
        if self._revisions == tracks.revision[rows].sum():
            return
        sure = rows[(estimate.best_score[rows] > SURE_SCORE) & tracks.to_eyes[rows, 1].any(1)]
        sure = sure[np.argsort(-tracks.seen_ns[sure], kind="stable")[:_MOST_SHOOTS]]
        noise_m = max(self.pose_noise_m or _FIRST_NOISE_M, settings.pose_noise)
        sway_m = self._fused_sway_m
        if alignment := align(shoots.observations(sure), tracks.bud[sure], noise_m, sway_m):
            self.pose_noise_m = alignment.noise_m
            views.correct(alignment.views, alignment.corrections)
            shoots.fuse(shoots.correct(rows, alignment), self.conditions(settings))

        measured_m = measure_sway(shoots.observations(sure), estimate.parallax[sure])
        self.sway_m = self.sway_m if measured_m is None else measured_m
        self.depth_scale = self.depth_scale.updated(
            estimate.depth_scale[sure], estimate.scale_precision[sure], settings.depth_bias
        )
        conditions = self.conditions(settings)
        if abs(conditions.sway_m - sway_m) > _NOTICEABLE_SWAY_M:
            self._fused_sway_m = conditions.sway_m
            shoots.fuse(rows, conditions)
        self._revisions = tracks.revision[rows].sum()
