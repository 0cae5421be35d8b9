"""A simulated row that can be cut, behind the picking node, for a planner of your own."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception_launch.arguments import PACKAGE, argument, optional, scoped, text
from tea_perception_launch.picking import OWN_CLOCK, Source, picking

ROW = {
    "seed": (int, "Decides the row."),
    "frames": (int, "Of the survey pass."),
    "wind": (float, "How far the twigs sway, m."),
    "arm_error": (float, "σ of where the blade lands, m."),
    "missed_cuts": (float, "The share of cuts in which the blade fails to close."),
    "renderer": (text, "embree (the default) or gazebo."),
    "out": (text, "A folder for truth.json and cuts.jsonl."),
}
FAR_M = 1e7


def start_row(context: LaunchContext) -> list[Node]:
    kinds: dict[str, Any] = {name: kind for name, (kind, _) in ROW.items()} | {
        "pick_standard": text
    }
    parameters = {n: kind(value) for n, kind in kinds.items() if (value := argument(context, n))}
    row = Node(
        package=PACKAGE,
        executable="row_node",
        namespace=argument(context, "namespace"),
        parameters=[parameters] if parameters else [],
        remappings=OWN_CLOCK,
        output="screen",
        on_exit=Shutdown(),
    )
    return [row]


def parked(context: LaunchContext) -> Source:
    reach = float(argument(context, "reach"))
    defaults = {
        "target_frame": "world",
        "setup_turns": True,
        "id_lifetime": 3600.0,
        "reach_min": [-reach, -FAR_M, -FAR_M],
        "reach_max": [reach, FAR_M, FAR_M],
    }
    return Source(defaults=defaults, remappings=OWN_CLOCK)


def generate_launch_description() -> LaunchDescription:
    return scoped(
        *optional({name: description for name, (_, description) in ROW.items()}),
        DeclareLaunchArgument(
            "reach", default_value="0.5", description="Along the row, each way from its middle, m."
        ),
        *picking(parked, use_sim_time="true"),
        OpaqueFunction(function=start_row),
    )
