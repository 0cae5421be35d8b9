"""Reading the small ROS messages, whether rclpy or rosbags made them."""

from typing import Any

from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose

Message = Any
"""The two libraries' classes share their field names and nothing else."""


def stamp_of(message: Message) -> int:
    """Return the header's stamp in nanoseconds."""
    return int(message.header.stamp.sec) * NS + int(message.header.stamp.nanosec)


def frame_of(message: Message) -> str:
    """Return the header's frame, without the slash that ROS 1 allowed."""
    return str(message.header.frame_id).lstrip("/")


def child_of(stamped: Message) -> str:
    """Return the frame that a `TransformStamped` places, likewise."""
    return str(stamped.child_frame_id).lstrip("/")


def pose_of(transform: Message) -> Pose:
    """Read a `geometry_msgs/Transform`."""
    t, q = transform.translation, transform.rotation
    return Pose.from_quaternion((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
