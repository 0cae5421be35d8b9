"""Whether an image is too old to act on."""

from rclpy.node import Node

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS

_RECORDING_S = 60.0
"""No transport is this slow."""


def refuse_late(node: Node, stamp_ns: int, max_delay: float) -> None:
    delay_s = (node.get_clock().now().nanoseconds - stamp_ns) / NS
    simulated = node.get_parameter("use_sim_time").value
    if not max_delay:
        return
    if delay_s > _RECORDING_S and not simulated:
        raise InputError(
            f"the images are stamped {delay_s:.0f} s ago. For a bag or a simulator, set "
            "use_sim_time and publish /clock (ros2 bag play --clock). For a camera, set its clock."
        )
    if delay_s > max_delay:
        raise InputError(
            f"the images are {delay_s:.2f} s late, and max_delay is {max_delay:g} s. Lighten the "
            "load or the transport, or synchronise the camera's clock with this one."
        )
    # Simulated time comes in ticks, which an image may overtake.
    if -delay_s > max_delay and not simulated:
        raise InputError(
            f"the images are stamped {-delay_s:.2f} s in the future, so their age is unknown. "
            "Synchronise the camera's clock with this one."
        )
