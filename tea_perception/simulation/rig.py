"""Fixed cameras on a robot that drives along the row, each looking at it from its own side."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.errors import InputError
from tea_perception.frames.frame import Frame
from tea_perception.frames.pose import Pose
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.viewpoint import looking_at_row
from tea_perception.simulation.world import optical_frame

MOST_CAMERAS = 8
_DISTANCE_M = 0.25
_WIDEST_YAW_RAD, _YAW_STEP_RAD = np.radians([70, 50])
_PITCHES_RAD = np.radians([38, 48])


class Rig:
    """All aim at one point, which moves as the scene's own camera does. That gives the truth."""

    def __init__(self, scene: Scene, cameras: int) -> None:
        if not 2 <= cameras <= MOST_CAMERAS:
            raise InputError(f"a rig has from 2 to {MOST_CAMERAS} cameras, not {cameras}")
        if scene.scenario.motion != "pass":
            raise InputError(f"a rig drives a pass; leave out --motion {scene.scenario.motion}")
        self.scene, self.names = scene, tuple(f"camera{n}" for n in range(1, cameras + 1))
        along = np.array([pose.translation[0] for pose in scene.poses])
        self._along_m = along - (along.min() + along.max()) / 2
        widest = min(_WIDEST_YAW_RAD, _YAW_STEP_RAD * (cameras - 1) / 2)
        self._yaws = np.linspace(-widest, widest, cameras)

    def poses(self, index: int) -> list[Pose]:
        """Return each camera's optical frame at one of the scene's frames."""
        distance_m = self.scene.scenario.distance or _DISTANCE_M + self.scene.sensor.stand_off_m
        return [
            looking_at_row(self._along_m[index], distance_m, _PITCHES_RAD[number % 2], yaw)
            for number, yaw in enumerate(self._yaws)
        ]

    def frames(
        self, photograph: Callable[[Pose, Floats], tuple[Pixels, Floats]], every: int = 1
    ) -> Iterator[Frame]:
        """Yield what the cameras report. `photograph` takes a pose and the twigs' sway."""
        scene = self.scene
        for index in range(0, len(scene.poses), every):
            for number, pose in enumerate(self.poses(index)):
                picture, stamp_ns = photograph(pose, scene.sway[index]), int(scene.stamps_ns[index])
                frame = scene.measured(index * len(self.names) + number, pose, stamp_ns, *picture)
                name = self.names[number]
                yield replace(frame, frame_id=optical_frame(name), source=name)
