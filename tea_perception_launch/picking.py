"""Starting the picking node, and beside it the health node and RViz."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.logging import get_logger
from launch_ros.actions import Node

from tea_perception_launch.arguments import PACKAGE, argument, is_true, optional, text

INPUTS = {
    "color": "color/image",
    "depth": "depth/image",
    "color_info": "color/camera_info",
    "depth_info": "depth/camera_info",
}
OWN_CLOCK = [("/clock", "clock")]
"""Two replays or rows in two namespaces must not share a clock."""
_PARAMETERS = {
    "target_frame": "A frame fixed to the ground, in which picks are fused.",
    "pick_standard": "1, 1-1, 1-2 or 1-3.",
    "model": "An .onnx model in place of the shipped one.",
    "intake": "stock (the default) or builtin.",
}
_ROBOT_DESCRIPTIONS = (".urdf", ".xacro", ".sdf")


class Source(NamedTuple):
    """What a launch file knows of its camera."""

    topics: Mapping[str, str] = {}
    """By the names of `INPUTS`."""
    defaults: Mapping[str, Any] = {}
    """Parameters of the picking node."""
    remappings: Sequence[tuple[str, str]] = ()
    """For every node."""


def picking(
    source_of: Callable[[LaunchContext], Source] = lambda _: Source(), use_sim_time: str = ""
) -> list[Any]:
    """Return the actions that declare the shared arguments and start the nodes.

    A parameter is taken from its argument, or else from `params`, the source's defaults and the
    shipped file, in that order.
    """
    descriptions = {
        "namespace": "One for each camera.",
        "params": "A parameter file of your own.",
        **_PARAMETERS,
        "health_model": "A disease model of your own, with which health_node is started too.",
        "health_rate": "Images a second that health_node inspects.",
        **{name: f"The topic for {topic}." for name, topic in INPUTS.items()},
    }
    return [
        *optional(descriptions),
        DeclareLaunchArgument(
            "use_sim_time", default_value=use_sim_time, description="true or false."
        ),
        DeclareLaunchArgument("rviz", default_value="false", description="Open a ready view."),
        OpaqueFunction(function=lambda context: _start(context, source_of(context))),
    ]


def _start(context: LaunchContext, source: Source) -> list[Node]:
    config = Path(get_package_share_directory(PACKAGE), "config")
    topics = {**source.topics, **{n: v for n in INPUTS if (v := argument(context, n))}}
    parameters: list[Any] = [str(config / "picking.yaml"), dict(source.defaults)]
    if path := argument(context, "params"):
        if not Path(path).expanduser().is_file():
            raise FileNotFoundError(f"params:={path} does not exist")
        parameters.append(str(Path(path).expanduser()))
    clock = {}
    if argument(context, "use_sim_time"):
        clock["use_sim_time"] = is_true(context, "use_sim_time")
    overrides = _given_parameters(context)

    def node(package: str, executable: str, parameters: list[Any], **options: Any) -> Node:
        return Node(
            package=package,
            executable=executable,
            namespace=argument(context, "namespace"),
            parameters=[entry for entry in parameters if entry],
            remappings=[*((INPUTS[n], topic) for n, topic in topics.items()), *source.remappings],
            **options,
        )

    words = ["--overrides", json.dumps(overrides | clock)]
    nodes = [
        node(
            PACKAGE,
            "picking_node",
            parameters,
            arguments=words,
            output="screen",
            on_exit=Shutdown(),
        )
    ]
    # Picking goes on if this node stops. It gets no `params`, whose `/**` is meant for picking.
    if model := argument(context, "health_model"):
        health = {"model": text(model)}
        if rate := argument(context, "health_rate"):
            health["rate"] = float(rate)
        nodes.append(node(PACKAGE, "health_node", [health, clock], output="screen"))
    if is_true(context, "rviz"):
        frame = overrides.get("target_frame") or source.defaults.get("target_frame")
        words = ["-d", str(config / "picking.rviz"), "-f", frame or "camera_color_optical_frame"]
        nodes.append(node("rviz2", "rviz2", [clock], arguments=words))
    return nodes


def _given_parameters(context: LaunchContext) -> dict[str, str]:
    given = {name: value for name in _PARAMETERS if (value := argument(context, name))}
    # Launch hands us every argument of an including file, whose `model` is often its robot.
    model = given.get("model", "")
    if model.lower().endswith(_ROBOT_DESCRIPTIONS) or (model and not {"/", "."} & set(model)):
        get_logger(PACKAGE).warning(
            f"model:={model} is no network file, and is not used for picking"
        )
        del given["model"]
    return given
