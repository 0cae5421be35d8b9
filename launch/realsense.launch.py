"""The picking node on a RealSense: through our own driver, or a running realsense-ros."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from tea_perception_launch.arguments import PACKAGE, argument, optional, scoped, text
from tea_perception_launch.picking import Source, picking

DEFAULTS = {"d405": {}, "d435": {"stereo_baseline": 0.05, "min_depth": 0.2}}
# Our driver aligns depth to colour, whose calibration does not show a D435's coarser depth.
ALIGNED_DEFAULTS = {"d405": {}, "d435": {"depth_noise": 0.0038}}


def camera(context: LaunchContext) -> Source:
    preset = argument(context, "preset")
    if not (attached := argument(context, "attach").rstrip("/")):
        return Source(defaults=DEFAULTS[preset] | ALIGNED_DEFAULTS[preset])
    # The names under which realsense-ros publishes. Its depth needs no aligning for us.
    topics = {
        "color": f"{attached}/color/image_raw",
        "depth": f"{attached}/depth/image_rect_raw",
        "color_info": f"{attached}/color/camera_info",
        "depth_info": f"{attached}/depth/camera_info",
    }
    return Source(topics, DEFAULTS[preset])


def start_driver(context: LaunchContext) -> list[Node]:
    if argument(context, "attach"):
        return []
    names = ("preset", "serial", "recording", "camera_name")
    parameters = {name: text(value) for name in names if (value := argument(context, name))}
    if skew := argument(context, "driver_skew"):
        parameters["max_skew"] = float(skew)
    driver = Node(
        package=PACKAGE,
        executable="realsense_node",
        namespace=argument(context, "namespace"),
        parameters=[parameters],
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
        "driver_skew": "Our driver's max_skew, in seconds.",
    }
    return scoped(
        DeclareLaunchArgument("preset", default_value="d405", choices=list(DEFAULTS)),
        *optional(descriptions),
        *picking(camera),
        OpaqueFunction(function=start_driver),
    )
