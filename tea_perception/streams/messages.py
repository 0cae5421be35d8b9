"""Reading the small ROS messages, whether rclpy or rosbags made them."""

from typing import Any

from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose

Message = Any
"""The two libraries' classes share their field names and nothing else."""

_SDK_DISTORTION_MODELS = {
    "Brown Conrady": "plumb_bob",
    "Inverse Brown Conrady": "plumb_bob",
    "Modified Brown Conrady": "plumb_bob",
}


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


def camera_of(info: Message) -> Camera:
    """Read a `CameraInfo` as it applies to the images: after its region of interest and binning.

    `K` and `D` describe the image; `R` and `P`, which drivers often leave as zeros, are not used.
    """
    k, d = (info.k, info.d) if hasattr(info, "k") else (info.K, info.D)
    roi, bin_x, bin_y = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
    model = _SDK_DISTORTION_MODELS.get(info.distortion_model, info.distortion_model)
    whole = Camera.from_calibration(info.width, info.height, k, d, model)
    return whole.cropped(
        (roi.x_offset, roi.y_offset, roi.width or info.width, roi.height or info.height),
        (bin_x, bin_y),
    )
