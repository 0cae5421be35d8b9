"""A seeded tea row in Gazebo, bridged into the picking node, on simulated time."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.event_handlers import OnShutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception.errors import needs_extra
from tea_perception.ros.launching import argument, picking

with needs_extra("simulation", "gazebo.launch.py"):
    from tea_perception.simulation import gazebo, world
    from tea_perception.simulation.scenario import Scenario
    from tea_perception.simulation.scene import Scene
    from tea_perception.simulation.truth import FRAME_ID

TOPICS = {
    "color": f"{world.CAMERA_TOPIC}/image",
    "depth": f"{world.CAMERA_TOPIC}/depth_image",
    "color_info": f"{world.CAMERA_TOPIC}/camera_info",
}
BRIDGED = [
    f"{TOPICS['color']}@sensor_msgs/msg/Image[gz.msgs.Image",
    f"{TOPICS['depth']}@sensor_msgs/msg/Image[gz.msgs.Image",
    f"{TOPICS['color_info']}@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo",
    "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock",
]


def start_world(context: LaunchContext) -> list[Any]:
    prefix, folder = gazebo.require_gazebo(), Path(tempfile.mkdtemp(prefix="tea_row_"))
    scene = Scene(Scenario(seed=int(argument(context, "seed")), frames=1))
    sdf, camera = scene.write_world(folder), scene.poses[0]
    # Gazebo's traffic stays on this machine unless the user has said otherwise.
    network = {"GZ_IP": os.environ.get("GZ_IP", "127.0.0.1")}
    view = [] if argument(context, "gui") == "true" else ["-s", "--headless-rendering"]
    place = zip(
        ("x", "y", "z", "qx", "qy", "qz", "qw"), [*camera.translation, *camera.xyzw], strict=True
    )
    bridged = IfCondition(LaunchConfiguration("bridge"))
    return [
        RegisterEventHandler(
            OnShutdown(on_shutdown=lambda *_: shutil.rmtree(folder, ignore_errors=True))
        ),
        ExecuteProcess(
            cmd=[str(prefix / "bin" / "gz"), "sim", "-r", *view, str(sdf)],
            env=gazebo.environment_for(prefix) | network,
            output="screen",
            on_exit=Shutdown(),
        ),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            arguments=BRIDGED,
            additional_env=network,
            condition=bridged,
        ),
        Node(
            package="tf2_ros",
            executable="static_transform_publisher",
            arguments=[
                *(word for name, value in place for word in (f"--{name}", f"{value:.9f}")),
                *("--frame-id", FRAME_ID, "--child-frame-id", world.OPTICAL_FRAME),
            ],
            condition=bridged,
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    switch = {"choices": ["true", "false"]}
    # Software rendering can take seconds over a frame.
    defaults = {"use_sim_time": True, "target_frame": FRAME_ID, "source_timeout": 5.0}
    return LaunchDescription(
        [
            DeclareLaunchArgument("seed", default_value="0", description="Decides the row."),
            DeclareLaunchArgument(
                "gui", default_value="false", description="Open Gazebo's window.", **switch
            ),
            DeclareLaunchArgument(
                "bridge",
                default_value="true",
                description="false: bring your own bridge and tf.",
                **switch,
            ),
            OpaqueFunction(function=start_world),
            *picking(lambda _: TOPICS, defaults),
        ]
    )
