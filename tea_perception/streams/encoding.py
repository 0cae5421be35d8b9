"""From a frame to the messages that a camera driver and a robot would publish."""

import posixpath
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rosbags.typesys import Stores, get_typestore

from tea_perception.frames.camera import Camera
from tea_perception.frames.depth_units import to_millimetres
from tea_perception.frames.frame import NS, Frame, Placement
from tea_perception.frames.pose import OPTICAL_IN_BODY, Pose
from tea_perception.streams.messages import Message
from tea_perception.streams.topics import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, TRANSFORMS

BODY_FRAME = "camera_link"
TYPES = get_typestore(Stores.ROS2_HUMBLE)
# Small files matter more here than quick ones: a recording is bundled with the package.
_JPEG_OPTIONS = (cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
_PNG_OPTIONS = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 8),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_FILTERED),
)


def messages_of(
    frame: Frame, compressed: bool = False, float_depth: bool = False
) -> Iterator[tuple[str, Message]]:
    """Yield each message with the picking node's name for its topic."""
    for name, message in _messages(frame, compressed, float_depth):
        # A name that starts with a slash stays outside the camera's namespace, as it does in ROS.
        yield posixpath.join(frame.source, name), message


def _messages(frame: Frame, compressed: bool, float_depth: bool) -> Iterator[tuple[str, Message]]:
    stamp, head = frame.stamp_ns, header(frame.stamp_ns, frame.frame_id)
    if frame.target:
        body = f"{frame.source}_link" if frame.source else BODY_FRAME
        yield "/tf_static", transforms(stamp, body, frame.frame_id, OPTICAL_IN_BODY)
        yield "/tf", body_transform(stamp, frame.target, body)
    yield "color/camera_info", camera_info(head, frame.camera)
    if compressed:
        bgr = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode(".jpg", bgr, _JPEG_OPTIONS)[1]
        png = cv2.imencode(".png", to_millimetres(frame.depth_m), _PNG_OPTIONS)[1]
        codec_header = np.zeros(12, np.uint8)
        colour = _new(COMPRESSED_IMAGE, head, "rgb8; jpeg compressed bgr8", jpeg)
        depth = _new(
            COMPRESSED_IMAGE, head, "16UC1; compressedDepth png", np.append(codec_header, png)
        )
        yield "color/image", colour
        yield "depth/image", depth
        return
    yield "color/image", image(head, frame.rgb, "rgb8")
    if float_depth:
        # Among floats, no reading is NaN (REP 118).
        metres = np.where(frame.depth_m == 0, np.nan, frame.depth_m).astype(np.float32)
        yield "depth/image", image(head, metres, "32FC1")
    else:
        yield "depth/image", image(head, to_millimetres(frame.depth_m), "16UC1")


def body_transform(stamp_ns: int, optical: Placement, link: str = BODY_FRAME) -> Message:
    """Return the message on `/tf` that puts the camera's optical frame there."""
    body = optical.pose @ OPTICAL_IN_BODY.inverse()
    return transforms(stamp_ns, optical.frame_id, link, body)


def header(stamp_ns: int, frame_id: str) -> Message:
    stamp = _new("builtin_interfaces/msg/Time", *divmod(stamp_ns, NS))
    return _new("std_msgs/msg/Header", stamp, frame_id)


def image(head: Message, pixels: NDArray[Any], encoding: str) -> Message:
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    return _new(IMAGE, head, *pixels.shape[:2], encoding, 0, len(data) // len(pixels), data)


def camera_info(head: Message, camera: Camera) -> Message:
    return _new(
        CAMERA_INFO,
        head,
        camera.height,
        camera.width,
        camera.model,
        np.array(camera.distortion or [0] * 5, float),
        camera.matrix.ravel(),
        np.eye(3).ravel(),
        np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
        0,
        0,
        _new("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False),
    )


def transforms(stamp_ns: int, parent: str, child: str, pose: Pose) -> Message:
    translation = _new("geometry_msgs/msg/Vector3", *pose.translation.tolist())
    rotation = _new("geometry_msgs/msg/Quaternion", *pose.xyzw.tolist())
    transform = _new("geometry_msgs/msg/Transform", translation, rotation)
    stamped = _new("geometry_msgs/msg/TransformStamped", header(stamp_ns, parent), child, transform)
    return _new(TRANSFORMS, [stamped])


def _new(kind: str, *values: Any) -> Message:
    return TYPES.types[kind](*values)
