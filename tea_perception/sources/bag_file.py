"""The messages of a bag, without ROS."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from tea_perception.core.errors import InputError
from tea_perception.sources.truncated_bag import TruncatedBag
from tea_perception.streams.messages import Message

_log = logging.getLogger(__name__)


class BagFile:
    """A ROS 2 bag folder, a bare `.mcap` or `.db3`, or a ROS 1 `.bag`, whole or cut short.

    Damage surfaces as whatever error a decompressor or database has, so all are caught.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._warned = path, False
        self._reader: AnyReader | None = None
        try:
            reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            reader.open()
            self._reader = reader
            self.types = {c.topic: c.msgtype for c in reader.connections}
        except Exception as error:
            self._remains = TruncatedBag(path)
            self.types = self._remains.types
            if not self.types:
                raise InputError(f"{path} is not a readable bag: {error}") from error
            self._warn(error)

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
        """Yield the topic, the time of recording in nanoseconds, and the message."""
        reader = self._reader or self._remains
        try:
            for topic, time_ns, data in self._records(topics):
                try:
                    message = reader.deserialize(data, self.types[topic])
                except Exception as error:
                    self._warn(error)
                else:
                    yield topic, time_ns, message
        except Exception as error:
            self._warn(error)

    def _records(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        if not self._reader:
            yield from self._remains.records(topics)
        elif connections := [c for c in self._reader.connections if c.topic in topics]:
            for connection, time_ns, data in self._reader.messages(connections):
                yield connection.topic, time_ns, data

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            _log.warning("%s is cut short or damaged; using what is whole (%s)", self._path, error)
        self._warned = True
