"""An MCAP file of ROS 1 or ROS 2 messages, with or without its index, whole or cut short."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from mcap.reader import NonSeekingReader, SeekingReader
from mcap.records import Channel, Schema
from mcap.records import Message as Record
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.msg import get_types_from_msg, normalize_msgtype
from rosbags.typesys.store import Typestore

from tea_perception.sources.bag_parts import payload
from tea_perception.streams.encoding import TYPES
from tea_perception.streams.messages import Message

_ROS_ENCODINGS = ("cdr", "ros1")


class McapFile:
    """A topic that is no ROS message has its encoding, such as `json`, for a type."""

    def __init__(self, path: Path) -> None:
        self._path, self.damage = path, ""
        self.types: dict[str, str] = {}
        self._encodings: dict[str, tuple[str, bytes]] = {}
        """Of each ROS topic: how its messages are serialised, and their definition."""
        summary = None
        try:
            with path.open("rb") as file:
                summary = SeekingReader(file).get_summary()
        except Exception as error:
            self.damage = f"its index cannot be read: {str(error) or type(error).__name__}"
        chunks = summary.chunk_indexes if summary and summary.schemas and summary.channels else []
        self._seekable = bool(chunks)
        self._lists_topics = all(chunk.message_index_offsets for chunk in chunks)
        if summary and self._seekable:
            for channel in summary.channels.values():
                self._note(summary.schemas.get(channel.schema_id), channel)
        else:
            # If the file is cut short, it ends in some error.
            with suppress(Exception):
                for schema, channel, _ in self._read(None):
                    self._note(schema, channel)

    def records(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        for _, channel, record in self._read(topics if self._lists_topics else None):
            encoding, _ = self._encodings.get(channel.topic, (None, b""))
            if channel.topic in topics and channel.message_encoding == encoding:
                yield channel.topic, record.log_time, record.data

    def deserialize(self, topic: str, data: bytes) -> Message:
        (encoding, definition), kind = self._encodings[topic], self.types[topic]
        if encoding == "ros1":
            return _ros1_types(kind, definition).deserialize_ros1(data, kind)
        return TYPES.deserialize_cdr(payload(data), kind)

    def close(self) -> None:
        """Each reading opens the file for itself."""

    def _note(self, schema: Schema | None, channel: Channel) -> None:
        topic, encoding = channel.topic, channel.message_encoding
        if not (schema and encoding in _ROS_ENCODINGS):
            self.types.setdefault(topic, encoding)
        elif topic not in self._encodings:
            self.types[topic] = normalize_msgtype(schema.name)
            self._encodings[topic] = encoding, schema.data

    def _read(
        self, topics: Collection[str] | None
    ) -> Iterator[tuple[Schema | None, Channel, Record]]:
        with self._path.open("rb") as file:
            reader = (SeekingReader if self._seekable else NonSeekingReader)(file, True)
            # Without an index, sorting would load the whole file.
            yield from reader.iter_messages(topics, log_time_order=self._seekable)


@cache
def _ros1_types(kind: str, definition: bytes) -> Typestore:
    """The file's own definition, since the RealSense SDK's images have a field of their own."""
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition.decode(), kind))
    return store
