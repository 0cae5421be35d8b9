"""Frames as an MCAP bag, laid out as a camera driver and a robot would publish them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from tea_perception.frames.camera import Camera
from tea_perception.frames.depth_units import to_millimetres
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import OPTICAL_IN_BODY, Pose
from tea_perception.sources.bag_topics import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, TRANSFORMS
from tea_perception.streams.messages import Message

BODY_FRAME = "camera_link"
JPEG_QUALITY = 92
TYPES = get_typestore(Stores.ROS2_HUMBLE)
_FOREVER = QosTime(9223372036, 854775807)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _FOREVER,
    _FOREVER,
    QosLiveliness.AUTOMATIC,
    _FOREVER,
    False,
)


def write_bag(
    path: Path, frames: Iterable[Frame], *, compressed: bool = False, float_depth: bool = False
) -> None:
    write_messages(
        path,
        (
            (topic, frame.stamp_ns, message)
            for index, frame in enumerate(frames)
            for topic, message in messages_of(frame, compressed, float_depth)
            if index == 0 or topic != "/tf_static"
        ),
    )


def write_messages(path: Path, messages: Iterable[tuple[str, int, Message]]) -> None:
    """Write each topic, time in nanoseconds and message."""
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connections = {}
        for topic, time_ns, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                qos = [_LATCHED] if topic == "/tf_static" else []
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=TYPES, offered_qos_profiles=qos
                )
            writer.write(connections[topic], time_ns, TYPES.serialize_cdr(message, kind))


def messages_of(
    frame: Frame, compressed: bool = False, float_depth: bool = False
) -> Iterator[tuple[str, Message]]:
    stamp, head = frame.stamp_ns, header(frame.stamp_ns, frame.frame_id)
    if frame.target:
        body = frame.target.pose @ OPTICAL_IN_BODY.inverse()
        yield "/tf_static", transforms(stamp, BODY_FRAME, frame.frame_id, OPTICAL_IN_BODY)
        yield "/tf", transforms(stamp, frame.target.frame_id, BODY_FRAME, body)
    yield "/camera/color/camera_info", camera_info(head, frame.camera)
    if compressed:
        bgr = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        png = cv2.imencode(".png", to_millimetres(frame.depth_m), [cv2.IMWRITE_PNG_COMPRESSION, 7])[
            1
        ]
        codec_header = np.zeros(12, np.uint8)
        colour = _new(COMPRESSED_IMAGE, head, "rgb8; jpeg compressed bgr8", jpeg)
        depth = _new(
            COMPRESSED_IMAGE, head, "16UC1; compressedDepth png", np.append(codec_header, png)
        )
        yield "/camera/color/image/compressed", colour
        yield "/camera/depth/image/compressedDepth", depth
        return
    yield "/camera/color/image", image(head, frame.rgb, "rgb8")
    if float_depth:
        yield "/camera/depth/image", image(head, frame.depth_m.astype(np.float32), "32FC1")
    else:
        yield "/camera/depth/image", image(head, to_millimetres(frame.depth_m), "16UC1")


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
