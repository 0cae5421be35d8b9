"""The messages of a bag, without ROS."""

import logging
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from rosbags import rosbag2
from rosbags.highlevel import AnyReader

from tea_perception.core.errors import InputError
from tea_perception.sources.bag_parts import ZSTD, parts_of, payload, unpacked
from tea_perception.sources.truncated_bag import TruncatedBag, ros1_types
from tea_perception.streams.encoding import TYPES
from tea_perception.streams.messages import Message

_log = logging.getLogger(__name__)


class BagFile:
    """A ROS 2 bag folder, one bare part of it, or a ROS 1 `.bag`, whole or cut short."""

    def __init__(self, path: Path) -> None:
        with ExitStack() as stack:
            self._parts = []
            for file in parts_of(path):
                plain = file
                if file.suffix in ZSTD:
                    scratch = stack.enter_context(TemporaryDirectory(prefix="tea_bag_"))
                    plain = unpacked(file, Path(scratch))
                self._parts.append(stack.enter_context(closing(_Part(plain, file))))
            self.types = {topic: kind for part in self._parts for topic, kind in part.types.items()}
            if not self.types and (damage := self._parts[0].damage):
                raise InputError(f"{path} is not a readable bag: {damage}")
            for part in self._parts:
                part.warn_once(part.damage)
            self.close = stack.pop_all().close

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
        """Yield the topic, the time of recording in nanoseconds, and the message."""
        for part in self._parts:
            yield from part.read(topics)

    def first(self, topic: str) -> Message | None:
        return next((message for _, _, message in self.read([topic])), None)


class _Part:
    """Damage surfaces as whatever error a decompressor or database has, so all are caught."""

    def __init__(self, path: Path, name: Path) -> None:
        self._name, self._warned, self.damage = name, False, ""
        self._ros1 = path.name.endswith((".bag", ".bag.active"))
        self._reader: AnyReader | rosbag2.Reader | None = None
        try:
            # `AnyReader` parses every topic's definition, and fails on a service's events. Only
            # ROS 1 needs it: there the RealSense SDK has images with a field of its own.
            reader = AnyReader([path]) if self._ros1 else rosbag2.Reader(path)
            reader.open()
        except Exception as error:
            self.damage = str(error) or type(error).__name__
            self._remains = TruncatedBag(path, ros1=self._ros1)
            self.types = self._remains.types
        else:
            self._reader, self.types = reader, {c.topic: c.msgtype for c in reader.connections}

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
        try:
            for topic, time_ns, data in self._records(topics):
                try:
                    message = self._deserialize(data, self.types[topic])
                except Exception as error:
                    self.warn_once(repr(error))
                else:
                    yield topic, time_ns, message
        except Exception as error:
            self.warn_once(repr(error))

    def warn_once(self, damage: str) -> None:
        if damage and not self._warned:
            _log.warning("%s is cut short or damaged; using what is whole (%s)", self._name, damage)
            self._warned = True

    def _records(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        if self.types.keys().isdisjoint(topics):
            return
        if not self._reader:
            yield from self._remains.records(topics)
            return
        connections = [c for c in self._reader.connections if c.topic in topics]
        for connection, time_ns, data in self._reader.messages(connections):
            yield connection.topic, time_ns, data

    def _deserialize(self, data: bytes, kind: str) -> Message:
        if isinstance(self._reader, AnyReader):
            return self._reader.deserialize(data, kind)
        if self._ros1:
            return ros1_types().deserialize_ros1(data, kind)
        return TYPES.deserialize_cdr(payload(data), kind)
