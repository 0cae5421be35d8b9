"""What one view shows of a shoot, whichever network read it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot, length, unit
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.reading.keypoints import Keypoints


@dataclass(frozen=True)
class BodyDepths(Rows):
    """Where depth puts the middle of each shoot's visible body."""

    point: Floats
    """(N, 3). Without depth it is only a place from which to start."""
    noise_m: Floats
    """σ of the sensor there. It is infinite where there is no depth."""
    roughness_m: Floats
    """How far the depths over the body disagree."""

    @property
    def measured(self) -> Bools:
        return np.isfinite(self.noise_m)

    @classmethod
    def assumed(cls, points: Floats) -> "BodyDepths":
        return cls(points, np.full(len(points), np.inf), np.zeros(len(points)))


class Reading(NamedTuple):
    """What a network says of N shoots in an image."""

    keypoints: Keypoints
    grade_probabilities: Floats
    score: Floats


@dataclass(frozen=True)
class Sightings(Rows):
    """A bearing and a range for each keypoint of N shoots. No calibration has a part in them."""

    eye: Floats
    """(N, 3): where the camera was."""
    rays: Floats
    """(N, 5, 3) unit vectors. One past the shoot's last leaf is where that leaf's node would be."""
    range_m: Floats
    """(N, 5) along each ray."""
    spread_rad: Floats
    """(N, 5): the error that the network expects of each bearing."""
    grade_probabilities: Floats
    score: Floats
    body: BodyDepths

    @classmethod
    def of(
        cls, reading: Reading, body: BodyDepths, camera: Camera, rotation: Floats, eye: Floats
    ) -> "Sightings":
        """The camera's `rotation` and `eye` are one for all, or one for each."""
        points, body_m = reading.keypoints, dot(body.point - eye, rotation[..., 2])[:, None]
        local = camera.deproject(points.xy - 0.5, body_m * (1 + points.behind_px / camera.fx))
        rays = unit(local)
        return cls(
            eye=eye + np.zeros_like(body.point),
            rays=rays @ rotation.swapaxes(-1, -2),
            range_m=length(local),
            # Off the optical axis a pixel spans a smaller angle.
            spread_rad=points.spread_px * rays[..., 2] / camera.fx,
            grade_probabilities=reading.grade_probabilities,
            score=reading.score,
            body=body,
        )

    @classmethod
    def blank(cls, count: int) -> "Sightings":
        """Return sightings that are finite, and have no weight."""
        each = count, len(KEYPOINTS)
        return cls(
            eye=np.zeros((count, 3)),
            rays=np.full((*each, 3), 3**-0.5),
            range_m=np.ones(each),
            spread_rad=np.ones(each),
            grade_probabilities=np.full((count, len(GRADES)), 1 / len(GRADES)),
            score=np.zeros(count),
            body=BodyDepths.assumed(np.zeros((count, 3))),
        )

    @property
    def keypoints(self) -> Floats:
        return self.eye[..., None, :] + self.rays * self.range_m[..., None]

    @property
    def shown(self) -> Floats:
        """(N, 4): the probability that the view shows at least 0, 1, 2 and 3 leaves."""
        return self.grade_probabilities[..., ::-1].cumsum(-1)[..., ::-1]

    def moved(self, pose: Pose) -> "Sightings":
        """Return the same sightings in the pose's parent frame."""
        return replace(
            self,
            eye=pose.apply(self.eye),
            rays=self.rays @ pose.rotation.T,
            body=replace(self.body, point=pose.apply(self.body.point)),
        )


@dataclass(frozen=True)
class Finds(Rows):
    """The detector's sightings in one frame."""

    seen: Sightings
    radius_m: Floats
    """How far the leaves reach from the stem."""
    detection: Ints
    """Its row in the frame's `Shoots`."""
