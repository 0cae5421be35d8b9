"""Frames as an MCAP bag, laid out as a camera driver and a robot would publish them."""

import heapq
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from tea_perception.frames.frame import Frame, Placement
from tea_perception.streams.encoding import TYPES, body_transform, messages_of
from tea_perception.streams.messages import Message
from tea_perception.streams.topics import (
    COMPRESSED_IMAGE,
    transport_of,
)

NAMESPACE = "/camera"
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
    path: Path,
    frames: Iterable[Frame],
    *,
    compressed: bool = False,
    float_depth: bool = False,
    odometry: Sequence[tuple[int, Placement]] = (),
) -> None:
    """`odometry` gives `/tf` stamps and poses of its own, in place of one for each frame."""

    def of_frames() -> Iterator[tuple[str, int, Message]]:
        mounted: set[str] = set()
        for frame in frames:
            for topic, message in recorded_messages(frame, compressed, float_depth):
                repeated = topic == "/tf_static" and frame.source in mounted
                if not repeated and not (odometry and topic == "/tf"):
                    yield topic, frame.stamp_ns, message
            mounted.add(frame.source)

    moves = (("/tf", ns, body_transform(ns, placement)) for ns, placement in odometry)
    write_messages(path, heapq.merge(moves, of_frames(), key=lambda record: record[1]))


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


def recorded_messages(
    frame: Frame, compressed: bool = False, float_depth: bool = False
) -> Iterator[tuple[str, Message]]:
    """Yield a frame's messages under the topics that they have in a bag."""
    for name, message in messages_of(frame, compressed, float_depth):
        # A name that starts with a slash stays outside the namespace, as it does in ROS.
        topic = posixpath.join("/" if frame.source else NAMESPACE, name)
        packed = message.__msgtype__ == COMPRESSED_IMAGE
        yield f"{topic}/{transport_of(name)}" if packed else topic, message
