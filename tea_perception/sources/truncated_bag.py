"""Bags whose recorder lost power. They have no index, so they are read from the start."""

import io
import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1.reader import decompressors
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.msg import get_types_from_msg, normalize_msgtype
from rosbags.typesys.store import Typestore

from tea_perception.sources.bag_parts import payload
from tea_perception.streams.encoding import TYPES
from tea_perception.streams.messages import Message
from tea_perception.streams.topics import TRANSFORMS

Record = tuple[str, str, int, bytes]
"""Topic, type, time in nanoseconds and serialised message."""


class TruncatedBag:
    """One SQLite file, or ROS 1 bag."""

    def __init__(self, path: Path, damage: str, *, ros1: bool) -> None:
        self._path, self.damage, self._ros1 = path, damage, ros1
        self.types = {topic: kind for topic, kind, _, _ in self._scan()}

    def records(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        return ((topic, ns, data) for topic, _, ns, data in self._scan() if topic in topics)

    def deserialize(self, topic: str, data: bytes) -> Message:
        if self._ros1:
            return _ros1_types().deserialize_ros1(data, self.types[topic])
        return TYPES.deserialize_cdr(payload(data), self.types[topic])

    def close(self) -> None:
        """Each reading opens the file for itself."""

    def _scan(self) -> Iterator[Record]:
        # The file ends in some error, where it was cut.
        with suppress(Exception):
            yield from (_scan_ros1 if self._ros1 else _scan_sqlite)(self._path)


@cache
def _ros1_types() -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TRANSFORMS))
    return store


def _scan_sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        # This makes SQLite read a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        yield from database.execute(
            "SELECT name, type, timestamp, data FROM messages CROSS JOIN topics "
            "ON topics.id = topic_id ORDER BY messages.id"
        )


def _scan_ros1(path: Path) -> Iterator[Record]:
    connections: dict[bytes, tuple[str, str]] = {}

    def scan(file: BinaryIO) -> Iterator[Record]:
        while head := _fields(_block(file)):
            data = _block(file)
            if head[b"op"] == b"\x05":
                yield from scan(io.BytesIO(decompressors[head[b"compression"].decode()](data)))
            elif head[b"op"] == b"\x07":
                kind = normalize_msgtype(_fields(data)[b"type"].decode())
                connections[head[b"conn"]] = head[b"topic"].decode(), kind
            elif head[b"op"] == b"\x02":
                seconds, nanoseconds = struct.unpack("<II", head[b"time"])
                yield *connections[head[b"conn"]], seconds * 10**9 + nanoseconds, data

    with path.open("rb") as file:
        file.readline(16)
        yield from scan(file)


def _block(file: BinaryIO) -> bytes:
    return file.read(min(int.from_bytes(file.read(4), "little"), 2**30))


def _fields(data: bytes) -> dict[bytes, bytes]:
    file = io.BytesIO(data)
    return dict(field.partition(b"=")[::2] for field in iter(lambda: _block(file), b""))
