"""Pictures of a bush that is being cut, by Gazebo."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import OPTICAL_IN_BODY, Pose
from tea_perception.simulation import gazebo, world
from tea_perception.simulation.harvest.bush import NO_FLUSH, Bush

_BURIED = Pose(np.eye(3), np.array([0, 0, -100.0]))


class GazeboCamera:
    """Each flush is a model. A cut buries it, and puts a model of its stub in its place."""

    def __init__(self, bush: Bush, camera: Camera, pose: Pose) -> None:
        gazebo.require_gazebo()
        self._bush, self._cuts = bush, 0
        canopy = bush.standing(bush.flush == NO_FLUSH)
        meshes = world.swaying_parts(canopy)
        self._names = {flush: f"flush_{flush}" for flush in np.unique(bush.flush)[1:].tolist()}
        meshes |= {name: bush.standing(bush.flush == flush) for flush, name in self._names.items()}
        self._groups = {name: mesh.sway[0] for name, mesh in meshes.items()}
        with ExitStack() as undo:
            self._folder = Path(undo.enter_context(TemporaryDirectory(prefix="tea_row_")))
            sdf = world.write_world(self._folder, bush.plant, camera, pose, meshes)
            self._render = undo.enter_context(gazebo.running(sdf, camera))
            self.close = undo.pop_all().close

    def photograph(self, pose: Pose, sway: Floats) -> tuple[Pixels, Floats]:
        bush, moves, stubs = self._bush, {}, []
        for flush in set(bush.stubs[self._cuts :]):
            old, new = self._names[flush], f"stub_{flush}_{len(bush.stubs)}"
            moves[old], self._names[flush], self._groups[new] = _BURIED, new, self._groups.pop(old)
            mesh = bush.standing(bush.flush == flush)
            stubs.append(world.write_model(self._folder, new, mesh, bush.plant))
        self._cuts = len(bush.stubs)
        if sway.any():
            moves |= {name: Pose(np.eye(3), sway[group]) for name, group in self._groups.items()}
        return self._render(moves | {world.CAMERA_MODEL: pose @ OPTICAL_IN_BODY.inverse()}, stubs)
