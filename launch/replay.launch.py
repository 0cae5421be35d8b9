"""A bag or a frame folder, played into the picking node, on the recording's time."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception_launch.arguments import PACKAGE, argument, is_true, optional, scoped, text
from tea_perception_launch.picking import OWN_CLOCK, Source, picking


def start_player(context: LaunchContext) -> list[Node]:
    parameters = {
        "source": text(argument(context, "bag")),
        "rate": float(argument(context, "rate")),
        "repeat": int(argument(context, "repeat")),
        "lockstep": is_true(context, "lockstep"),
    }
    for name in "color_topic", "depth_topic":
        if topic := argument(context, name):
            parameters[name] = text(topic)
    player = Node(
        package=PACKAGE,
        executable="replay_node",
        namespace=argument(context, "namespace"),
        parameters=[parameters],
        remappings=OWN_CLOCK,
        output="screen",
        on_exit=Shutdown(reason="the recording has ended"),
    )
    return [player]


def generate_launch_description() -> LaunchDescription:
    return scoped(
        DeclareLaunchArgument("bag", description="A bag, a frame folder or simulate's output."),
        DeclareLaunchArgument("rate", default_value="1.0", description="Speed of playing."),
        DeclareLaunchArgument("repeat", default_value="1", description="0 plays for ever."),
        DeclareLaunchArgument(
            "lockstep", default_value="false", description="Wait for the node, and lose no frame."
        ),
        *optional(dict.fromkeys(["color_topic", "depth_topic"], "If the bag has several cameras.")),
        *picking(lambda _: Source(remappings=OWN_CLOCK), use_sim_time="true"),
        OpaqueFunction(function=start_player),
    )
