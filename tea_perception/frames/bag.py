"""Frames from a bag, paired and placed as the node would."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tea_perception.errors import InputError
from tea_perception.frames.assembly import Assembler
from tea_perception.frames.bag_file import BagFile
from tea_perception.frames.bag_topics import CameraTopics, find_camera
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.messages import Message, stamp_of
from tea_perception.frames.pairing import COLOUR, DEPTH, Pairer, went_back
from tea_perception.frames.transforms import MissingTransformError, TransformTree
from tea_perception.settings import Settings

MAX_WAITING_PAIRS = 30
_log = logging.getLogger(__name__)


def read_bag(
    path: Path, settings: Settings, color_topic: str = "", depth_topic: str = ""
) -> Iterator[Frame]:
    """Yield the usable frames. Others are skipped with a warning; none at all is an error."""
    with closing(BagFile(path)) as bag:
        playback = _Playback(bag, find_camera(bag.types, color_topic, depth_topic), settings)
        yield from playback.frames()
    unpaired = (
        f"no colour and depth stamps lie within max_skew ({settings.max_skew} s) of each other"
    )
    if not playback.used:
        raise InputError(f"{path} has no usable frame: {playback.problem or unpaired}")
    if skipped := playback.images - playback.used:
        _log.warning("skipped %d of %d frames: %s", skipped, playback.images, playback.problem or "no depth of the same moment")


class _Playback:
    def __init__(self, bag: BagFile, topics: CameraTopics, settings: Settings) -> None:
        self.bag, self.topics, self.settings = bag, topics, settings
        self.tree = TransformTree()
        self.assembler = Assembler(settings, self.tree.lookup)
        self.waiting: deque[tuple[Message, Message]] = deque()
        self.images = self.used = 0
        self.problem = ""

    def frames(self) -> Iterator[Frame]:
        bag, topics = self.bag, self.topics
        # These are often recorded once, and not always before the first image.
        for _, _, message in bag.read(bag.static_topics):
            for transform in message.transforms:
                self.tree.add(transform, static=True)
        for info in topics.colour_info, topics.depth_info:
            for topic, _, message in bag.read([info]):
                self._calibrate(topic, message)
                break

        pairer, latest = self._new_pairer(), {}
        streams = {topics.colour: COLOUR, topics.depth: DEPTH}
        wanted = [*streams, topics.colour_info, topics.depth_info, *bag.moving_topics]
        for topic, _, message in bag.read(wanted):
            if topic in streams:
                if went_back(latest.get(topic), stamp_of(message)):
                    yield from self._ready(patience=0)
                    self.tree.forget_motion()
                    pairer, latest = self._new_pairer(), {}
                latest[topic] = stamp_of(message)
                self.images += topic == topics.colour
                pairer.add(streams[topic], message)
            elif topic in bag.moving_topics:
                for transform in message.transforms:
                    self.tree.add(transform, static=False)
            else:
                self._calibrate(topic, message)
            yield from self._ready(MAX_WAITING_PAIRS)
        yield from self._ready(patience=0)

    def _new_pairer(self) -> Pairer:
        return Pairer(round(self.settings.max_skew * NS), lambda *pair: self.waiting.append(pair))

    def _calibrate(self, topic: str, info: Message) -> None:
        if topic == self.topics.colour_info:
            self.assembler.colour_info = info
        else:
            self.assembler.depth_info = info

    def _ready(self, patience: int) -> Iterator[Frame]:
        """Assemble pairs in order, leaving up to `patience` to wait for their transforms."""
        while self.waiting:
            try:
                frame = self.assembler.assemble(*self.waiting[0])
            except InputError as error:
                if isinstance(error, MissingTransformError) and len(self.waiting) <= patience:
                    return
                self.problem = self.problem or str(error)
            else:
                self.used += 1
                yield frame
            self.waiting.popleft()
