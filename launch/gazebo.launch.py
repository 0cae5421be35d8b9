"""A seeded tea row in Gazebo, bridged into the picking node, on simulated time."""

import os

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception_launch.arguments import PACKAGE, argument, is_true, scoped
from tea_perception_launch.picking import INPUTS, Source, picking

STREAMS = {
    "color": ("image", "Image"),
    "depth": ("depth_image", "Image"),
    "color_info": ("camera_info", "CameraInfo"),
}
CLOCK = "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock"
# Software rendering can take seconds over a frame.
DEFAULTS = {"target_frame": "world", "source_timeout": 5.0}


def camera_names(context: LaunchContext) -> list[str]:
    count = int(argument(context, "cameras"))
    return ["camera"] if count == 1 else [f"camera{number + 1}" for number in range(count)]


def source(context: LaunchContext) -> Source:
    if (names := camera_names(context)) == ["camera"]:
        return Source({key: f"/camera/{topic}" for key, (topic, _) in STREAMS.items()}, DEFAULTS)
    remappings = [
        (f"{name}/{INPUTS[key]}", f"/{name}/{topic}")
        for name in names
        for key, (topic, _) in STREAMS.items()
    ]
    return Source(defaults=DEFAULTS | {"cameras": names}, remappings=remappings)


def start_world(context: LaunchContext) -> list[Node]:
    bridged = is_true(context, "bridge")
    if bridged and "ros_gz_bridge" not in get_packages_with_prefixes():
        raise RuntimeError(
            "ros_gz_bridge is not installed. Install ros-$ROS_DISTRO-ros-gz, or on Humble "
            "gz-harmonic and ros-humble-ros-gzharmonic from packages.osrfoundation.org."
        )
    # Gazebo's traffic stays on this machine unless the user has said otherwise.
    network = {"GZ_IP": os.environ.get("GZ_IP", "127.0.0.1")}
    parameters = {
        "seed": int(argument(context, "seed")),
        "cameras": int(argument(context, "cameras")),
        "gui": is_true(context, "gui"),
        "publish_tf": bridged,
    }
    world = Node(
        package=PACKAGE,
        executable="gazebo_node",
        parameters=[parameters],
        additional_env=network,
        output="screen",
        on_exit=Shutdown(),
    )
    topics = [
        f"/{name}/{topic}@sensor_msgs/msg/{kind}[gz.msgs.{kind}"
        for name in camera_names(context)
        for topic, kind in STREAMS.values()
    ]
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        arguments=[*topics, CLOCK],
        additional_env=network,
    )
    return [world, bridge] if bridged else [world]


def generate_launch_description() -> LaunchDescription:
    return scoped(
        DeclareLaunchArgument("seed", default_value="0", description="Decides the row."),
        DeclareLaunchArgument("cameras", default_value="1", description="More is a fixed rig."),
        DeclareLaunchArgument("gui", default_value="false", description="Open Gazebo's window."),
        DeclareLaunchArgument(
            "bridge", default_value="true", description="false: bring your own bridge and tf."
        ),
        OpaqueFunction(function=start_world),
        *picking(source, use_sim_time="true"),
    )
