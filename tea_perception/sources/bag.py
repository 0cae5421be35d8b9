"""Frames from a bag, paired and placed as the node would."""

import logging
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import Frame
from tea_perception.settings import Settings
from tea_perception.sources.bag_file import BagFile
from tea_perception.sources.bag_topics import find_camera
from tea_perception.sources.realsense_bag import is_sdk_recording, sdk_messages
from tea_perception.streams.feed import Feed
from tea_perception.streams.intake import BuiltinIntake
from tea_perception.streams.messages import Message
from tea_perception.streams.topics import IMAGES, INFOS, TRANSFORMS

_log = logging.getLogger(__name__)


def camera_messages(
    path: Path, color_topic: str = "", depth_topic: str = ""
) -> Iterator[tuple[str, int | None, Message]]:
    """Yield one camera's messages under the node's topic names, with their times in ns.

    Static transforms and calibrations come first, with no time: they are often recorded only
    once, and not always before the first image.
    """
    with closing(BagFile(path)) as bag:
        topics = find_camera(bag.types, color_topic, depth_topic)
        if is_sdk_recording(topics):
            yield from sdk_messages(bag, topics)
            return
        transforms = [topic for topic, kind in bag.types.items() if kind == TRANSFORMS]
        static = [topic for topic in transforms if topic.endswith("tf_static")]
        names = {topic: "/tf" for topic in transforms if topic not in static}
        names |= {topics.colour: "color/image", topics.depth: "depth/image"}
        infos = {topics.depth_info: "depth/camera_info"} if topics.depth_info else {}
        infos[topics.colour_info] = "color/camera_info"
        for _, _, message in bag.read(static):
            yield "/tf_static", None, message
        for topic, name in infos.items():
            for _, _, message in islice(bag.read([topic]), 1):
                yield name, None, message
        names |= infos
        for topic, time_ns, message in bag.read(names):
            yield names[topic], time_ns, message


def read_bag(
    path: Path, settings: Settings, color_topic: str = "", depth_topic: str = ""
) -> Iterator[Frame]:
    """Yield the usable frames. Others are skipped with a warning; none at all is an error."""
    feed, images, used = Feed(settings, BuiltinIntake()), 0, 0

    def frames() -> Iterator[Frame]:
        nonlocal images
        for name, _, message in camera_messages(path, color_topic, depth_topic):
            images += name == "color/image"
            if name in IMAGES:
                feed.add_image(IMAGES[name], message)
            elif name in INFOS:
                feed.add_info(INFOS[name], message)
            else:
                feed.add_transforms(message, static=name == "/tf_static")
            yield from feed.in_order()
        yield from feed.in_order(ended=True)

    for frame in frames():
        used += 1
        yield frame
    if not used:
        raise InputError(f"{path} has no usable frame: {feed.problem or feed.why_unpaired()}")
    if used < images:
        reason = feed.problem or "there is no depth of the same moment"
        _log.warning("skipped %d of %d frames: %s", images - used, images, reason)
