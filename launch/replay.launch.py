"""A bag or a frame folder, played into the picking node."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception.ros.launching import PACKAGE, argument, picking, text


def start_player(context: LaunchContext) -> list[Any]:
    parameters = {
        "source": text(argument(context, "bag")),
        "rate": float(argument(context, "rate")),
        "repeat": int(argument(context, "repeat")),
    }
    for name in "color_topic", "depth_topic":
        if topic := argument(context, name):
            parameters[name] = text(topic)
    player = Node(
        package=PACKAGE,
        executable="replay_node",
        namespace=argument(context, "namespace"),
        parameters=[parameters],
        output="screen",
        # The pause lets the last frame through.
        on_exit=TimerAction(period=1.0, actions=[Shutdown(reason="the recording has ended")]),
    )
    return [player]


def generate_launch_description() -> LaunchDescription:
    several = "If the bag has several cameras."
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag, a frame folder or simulate's output."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Speed of playing."),
            DeclareLaunchArgument("repeat", default_value="1", description="0 plays for ever."),
            DeclareLaunchArgument("color_topic", default_value="", description=several),
            DeclareLaunchArgument("depth_topic", default_value="", description=several),
            *picking(),
            OpaqueFunction(function=start_player),
        ]
    )
