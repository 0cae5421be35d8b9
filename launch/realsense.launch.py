"""The picking node on a RealSense: through our own driver, or a running realsense-ros."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception.ros.launching import PACKAGE, argument, picking, text


def driver_topics(context: LaunchContext) -> dict[str, str]:
    """The names under which realsense-ros publishes. Its depth needs no aligning for us."""
    if not (camera := argument(context, "attach").rstrip("/")):
        return {}
    colour = "image_rect_raw" if argument(context, "preset") == "d405" else "image_raw"
    return {
        "color": f"{camera}/color/{colour}",
        "depth": f"{camera}/depth/image_rect_raw",
        "color_info": f"{camera}/color/camera_info",
        "depth_info": f"{camera}/depth/camera_info",
    }


def start_driver(context: LaunchContext) -> list[Any]:
    if argument(context, "attach"):
        return []
    names = ("preset", "serial", "recording", "camera_name")
    driver = Node(
        package=PACKAGE,
        executable="realsense_node",
        namespace=argument(context, "namespace"),
        parameters=[{name: text(value) for name in names if (value := argument(context, name))}],
        output="screen",
        on_exit=Shutdown(),
    )
    return [driver]


def generate_launch_description() -> LaunchDescription:
    descriptions = {
        "attach": "The namespace of a running realsense-ros, such as /camera/camera.",
        "serial": "Which camera, if there are several.",
        "recording": "An SDK recording to play in place of a camera.",
        "camera_name": "The start of the frame ids; one for each camera.",
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("preset", default_value="d405", choices=["d405", "d435"]),
            *(
                DeclareLaunchArgument(n, default_value="", description=d)
                for n, d in descriptions.items()
            ),
            *picking(driver_topics),
            OpaqueFunction(function=start_driver),
        ]
    )
