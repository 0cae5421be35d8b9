"""Pictures of a bush that is being cut, by the renderer of the training images."""

from dataclasses import replace

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.harvest.bush import Bush
from tea_perception.simulation.rendering.lens import Focus, develop
from tea_perception.simulation.rendering.shading import FAR_M, render
from tea_perception.simulation.rendering.sight import MISS, Hits, Sight

_EXPOSURE = 0.8
"""The middle of the range in which a sensor's training images are dimmed."""
_STEP = 2e-5
"""Past a surface, in lengths of a ray."""


class EmbreeCamera:
    """The plant is matt, much as Gazebo shows it, and the seed fixes its light."""

    def __init__(self, bush: Bush, camera: Camera, seed: int) -> None:
        self._bush, self._camera, self._seed = bush, camera, seed
        self._sight: Sight | None = None
        self._sway: Floats = np.empty(0)

    def photograph(self, pose: Pose, sway: Floats) -> tuple[Pixels, Floats]:
        rng = np.random.default_rng([self._seed, 4])
        view = render(self.sight(sway), self._camera, pose, rng, matt=True)
        rgb = develop(view, Focus(1, 1, 0), None, np.random.default_rng([self._seed, 5]))
        depth_m = np.where(view.depth_m < FAR_M, view.depth_m, np.inf)
        return cv2.convertScaleAbs(rgb, alpha=_EXPOSURE), depth_m

    def sight(self, sway: Floats) -> Sight:
        if self._sight is None or not np.array_equal(sway, self._sway):
            self._sight, self._sway = _CutSight(self._bush, sway), sway
        return self._sight

    def close(self) -> None:
        self._sight = None


class _CutSight(Sight):
    """Rays go on through what has been cut, which costs far less than a new scene for each cut."""

    def __init__(self, bush: Bush, sway: Floats) -> None:
        mesh = bush.plant.mesh
        swayed = replace(mesh, vertices=mesh.vertices + sway[mesh.sway])
        super().__init__(replace(bush.plant, mesh=swayed))
        self._bush = bush

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        hits = more = super().cast(origins, directions)
        origins, directions = np.broadcast_arrays(origins, directions)
        rows = np.arange(len(hits.face))
        while self._bush.stubs:
            rows = rows[(more.face != MISS) & self._bush.has_gone(more.face, more.barycentric)]
            if not len(rows):
                break
            passed = hits.reach[rows] + _STEP
            more = super().cast(
                origins[rows] + directions[rows] * passed[:, None], directions[rows]
            )
            hits.face[rows], hits.barycentric[rows] = more.face, more.barycentric
            hits.reach[rows] = np.where(more.face == MISS, more.reach, passed + more.reach)
        return hits
