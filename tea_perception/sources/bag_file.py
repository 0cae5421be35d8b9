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
from tea_perception.sources.mcap_file import McapFile
from tea_perception.sources.truncated_bag import TruncatedBag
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
        self._name, self._warned, self._storage = name, False, _storage_of(path)
        self.types, self.damage = self._storage.types, self._storage.damage
        self.close = self._storage.close

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
        if self.types.keys().isdisjoint(topics):
            return
        try:
            for topic, time_ns, data in self._storage.records(topics):
                try:
                    message = self._storage.deserialize(topic, data)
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


class _IndexedBag:
    """A whole SQLite file, or ROS 1 bag."""

    damage = ""

    def __init__(self, path: Path, *, ros1: bool) -> None:
        # `AnyReader` parses every topic's definition, and fails on a service's events. Only
        # ROS 1 needs it: there the RealSense SDK has images with a field of its own.
        self._reader = AnyReader([path]) if ros1 else rosbag2.Reader(path)
        self._reader.open()
        self.types = {link.topic: link.msgtype for link in self._reader.connections}
        self.close = self._reader.close

    def records(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        connections = [link for link in self._reader.connections if link.topic in topics]
        return ((link.topic, ns, data) for link, ns, data in self._reader.messages(connections))

    def deserialize(self, topic: str, data: bytes) -> Message:
        if isinstance(self._reader, AnyReader):
            return self._reader.deserialize(data, self.types[topic])
        return TYPES.deserialize_cdr(payload(data), self.types[topic])


def _storage_of(path: Path) -> McapFile | _IndexedBag | TruncatedBag:
    if path.suffix.lower() == ".mcap":
        return McapFile(path)
    ros1 = path.name.endswith((".bag", ".bag.active"))
    try:
        return _IndexedBag(path, ros1=ros1)
    except Exception as error:
        return TruncatedBag(path, str(error) or type(error).__name__, ros1=ros1)
