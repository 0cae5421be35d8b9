"""The messages of a bag's camera, without ROS."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from tea_perception.errors import InputError
from tea_perception.frames.bag_topics import TRANSFORMS
from tea_perception.frames.messages import Message


class BagFile:
    """A ROS 2 bag folder, a bare `.mcap` or `.db3`, or a ROS 1 `.bag`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            self._reader.open()
        self.types = {c.topic: c.msgtype for c in self._reader.connections}
        transforms = [topic for topic, kind in self.types.items() if kind == TRANSFORMS]
        self.static_topics = [topic for topic in transforms if topic.endswith("tf_static")]
        self.moving_topics = [topic for topic in transforms if topic not in self.static_topics]

    def close(self) -> None:
        self._reader.close()

    def read(self, topics: Collection[str | None]) -> Iterator[tuple[str, int, Message]]:
        """Yield the topic, the time of recording in nanoseconds, and the message."""
        connections = [c for c in self._reader.connections if c.topic in topics]
        if connections:
            with self._reading():
                for connection, time_ns, data in self._reader.messages(connections):
                    yield connection.topic, time_ns, self._reader.deserialize(data, connection.msgtype)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Damage surfaces as whatever error its decompressor has.
            raise InputError(f"{self.path} is not a readable bag: {error}") from error
