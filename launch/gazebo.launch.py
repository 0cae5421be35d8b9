"""A seeded tea row in Gazebo, bridged into the picking node, on simulated time."""

import os

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception_launch.arguments import PACKAGE, argument, is_true, scoped
from tea_perception_launch.picking import Source, picking

TOPICS = {
    "color": "/camera/image",
    "depth": "/camera/depth_image",
    "color_info": "/camera/camera_info",
}
BRIDGED = [
    f"{TOPICS['color']}@sensor_msgs/msg/Image[gz.msgs.Image",
    f"{TOPICS['depth']}@sensor_msgs/msg/Image[gz.msgs.Image",
    f"{TOPICS['color_info']}@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo",
    "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock",
]
# Software rendering can take seconds over a frame.
DEFAULTS = {"target_frame": "world", "source_timeout": 5.0}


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
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        arguments=BRIDGED,
        additional_env=network,
    )
    return [world, bridge] if bridged else [world]


def generate_launch_description() -> LaunchDescription:
    return scoped(
        DeclareLaunchArgument("seed", default_value="0", description="Decides the row."),
        DeclareLaunchArgument("gui", default_value="false", description="Open Gazebo's window."),
        DeclareLaunchArgument(
            "bridge", default_value="true", description="false: bring your own bridge and tf."
        ),
        OpaqueFunction(function=start_world),
        *picking(lambda _: Source(TOPICS, DEFAULTS), use_sim_time="true"),
    )
