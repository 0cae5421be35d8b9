"""Runs a seeded tea row in Gazebo, and says where its camera stands."""

import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rclpy.node import Node

from tea_perception.core.errors import InputError, needs_extra
from tea_perception.core.options import check_ranges, option
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.ros.common.parameters import Parameters
from tea_perception.ros.common.running import run_node
from tea_perception.simulation import gazebo
from tea_perception.simulation.plant.variety import FIRST_TRAINING_SEED
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.truth import FRAME_ID
from tea_perception.simulation.world import CAMERA_MODEL, optical_frame, write_world
from tea_perception.streams import encoding

_GRACE_S = 3
"""For Gazebo to stop. After 5 s, launch would turn on this node."""


@dataclass(frozen=True)
class GazeboSettings:
    seed: int = option(0, "Decides the row and the view.", 0, FIRST_TRAINING_SEED - 1)
    cameras: int = option(1, "More than one is a rig, `camera1` and on.", 1, 8)
    gui: bool = option(False, "Open Gazebo's window.")
    publish_tf: bool = option(True, "Place the camera in `world`.")

    def __post_init__(self) -> None:
        check_ranges(self)


class GazeboNode(Node):
    """Writes the world into `folder`. Gazebo runs until the node is destroyed."""

    def __init__(self, folder: Path) -> None:
        prefix, _ = gazebo.require_gazebo()
        with needs_extra("simulation", "the Gazebo node"):
            from tea_perception.simulation.rig import Rig
            from tea_perception.simulation.scene import Scene
        super().__init__("gazebo_node")
        settings = Parameters(self, GazeboSettings()).values
        scene = Scene(Scenario(seed=settings.seed, frames=1))
        poses = {CAMERA_MODEL: scene.poses[0]}
        if settings.cameras > 1:
            rig = Rig(scene, settings.cameras)
            poses = dict(zip(rig.names, rig.poses(0), strict=True))
        if settings.publish_tf:
            links = CameraPublisher(self)
            for name, pose in poses.items():
                link = encoding.transforms(0, FRAME_ID, optical_frame(name), pose)
                links.publish("/tf_static", from_rosbags(link))
        world = write_world(folder, scene.plant, scene.sensor.camera, poses)
        view = [] if settings.gui else ["-s", "--headless-rendering"]
        self._gazebo = subprocess.Popen(
            [prefix / "bin" / "gz", "sim", "-r", *view, world],
            env={"GZ_IP": "127.0.0.1"} | gazebo.environment_for(prefix),
        )

    def has_ended(self) -> bool:
        """Wait a little for Gazebo. Closing its window ends it without an error."""
        with suppress(subprocess.TimeoutExpired):
            if (status := self._gazebo.wait(0.1)) not in (0, -signal.SIGINT):
                raise InputError(f"gz sim ended with status {status}")
            return True
        return False

    def destroy_node(self) -> None:
        for ending in signal.SIGINT, signal.SIGKILL:
            with suppress(subprocess.TimeoutExpired):
                self._gazebo.send_signal(ending)
                self._gazebo.wait(_GRACE_S)
        super().destroy_node()


def main() -> int:
    with TemporaryDirectory(prefix="tea_row_") as folder:
        return run_node(lambda: GazeboNode(Path(folder)), GazeboNode.has_ended)


if __name__ == "__main__":
    sys.exit(main())
