"""Frames from a bag, paired and placed as the node would."""

import heapq
import logging
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS, Frame
from tea_perception.settings import Settings
from tea_perception.sources.bag_file import BagFile
from tea_perception.sources.bag_topics import find_camera
from tea_perception.sources.bag_transforms import SeveralRobotsError, find_transforms, split_static
from tea_perception.sources.realsense_bag import is_sdk_recording, sdk_messages
from tea_perception.streams.calibrations import for_images, reading_of, readings_differ
from tea_perception.streams.feed import Feed
from tea_perception.streams.intake import PatientIntake
from tea_perception.streams.messages import Message
from tea_perception.streams.topics import IMAGES, INFOS

_log = logging.getLogger(__name__)


def camera_messages(
    path: Path,
    color_topic: str = "",
    depth_topic: str = "",
    tf_topic: str = "",
    settings: Settings | None = None,
    camera: str = "",
) -> Iterator[tuple[str, int | None, Message]]:
    """Yield one camera's messages under the node's topic names, with their times in ns.

    Calibrations, and each frame's first static transform, come first and with no time: they are
    often recorded only once, and not always before the first image. Since the new names do not
    tell whether images are rectified, each calibration is rewritten for its images.
    """
    settings = settings or Settings()
    with closing(BagFile(path)) as bag:
        topics = find_camera(bag, color_topic, depth_topic, camera)
        if is_sdk_recording(topics):
            yield from sdk_messages(bag, topics)
            return
        transforms = _transforms(bag, topics.colour, tf_topic, settings)
        static = [topic for topic in transforms if topic.endswith("tf_static")]
        seen: set[str] = set()
        for _, _, message in bag.read(static):
            if (first := split_static(message, seen)[0]).transforms:
                yield "/tf_static", None, first

        infos = (
            {topics.depth_info: ("depth/camera_info", topics.depth)} if topics.depth_info else {}
        )
        infos[topics.colour_info] = "color/camera_info", topics.colour
        for topic, (name, image) in infos.items():
            if (info := bag.first(topic)) is not None:
                _tell_reading(info, image, settings.rectified)
                yield name, None, for_images(info, image, settings.rectified)

        names = {topic: "/tf" for topic in transforms if topic not in static}
        names |= {topics.colour: "color/image", topics.depth: "depth/image"}
        seen.clear()
        for topic, time_ns, message in bag.read([*names, *infos, *static]):
            if topic in static:
                if (later := split_static(message, seen)[1]).transforms:
                    yield "/tf_static", time_ns, later
            elif topic in infos:
                name, image = infos[topic]
                yield name, time_ns, for_images(message, image, settings.rectified)
            else:
                yield names[topic], time_ns, message


def read_bag(
    path: Path,
    settings: Settings,
    color_topic: str = "",
    depth_topic: str = "",
    tf_topic: str = "",
    *,
    intake: PatientIntake | None = None,
    most_ns: float = math.inf,
    camera: str = "",
) -> Iterator[Frame]:
    """Yield the usable frames. Others are skipped with a warning; none at all is an error.

    Reading ends `most_ns` after the first image was recorded.
    """
    intake = intake or PatientIntake()
    feed, images, used = Feed(settings, intake), 0, 0
    messages = camera_messages(path, color_topic, depth_topic, tf_topic, settings, camera)

    def frames() -> Iterator[Frame]:
        nonlocal images
        end_ns = math.inf
        for name, time_ns, message in messages:
            if name in IMAGES and time_ns is not None:
                if time_ns > end_ns:
                    _log.warning("using only the first %g s of %s", most_ns / NS, path)
                    break
                end_ns = min(end_ns, time_ns + most_ns)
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
    images -= intake.passed_over
    if used < images:
        reason = feed.problem or "there is no depth of the same moment"
        _log.warning("skipped %d of %d frames: %s", images - used, images, reason)


def read_cameras(path: Path, settings: Settings, tf_topic: str = "") -> Iterator[Frame]:
    """Yield the frames of all `cameras` by their stamps. One that fails stops only itself."""
    problems: list[str] = []

    def frames(name: str) -> Iterator[Frame]:
        try:
            for frame in read_bag(path, settings, tf_topic=tf_topic, camera=name):
                yield replace(frame, source=name)
        except InputError as error:
            problems.append(f"camera {name}: {error}")
            if len(problems) == len(settings.cameras):
                raise InputError(problems[-1]) from error
            _log.warning("going on without %s", problems[-1])

    return heapq.merge(*map(frames, settings.cameras), key=lambda frame: frame.stamp_ns)


def _transforms(bag: BagFile, camera_topic: str, named: str, settings: Settings) -> list[str]:
    try:
        return find_transforms(bag, camera_topic, named)
    except SeveralRobotsError as error:
        if settings.target_frame or settings.reach_frame:
            raise
        _log.warning("using no transforms: %s", error)
        return []


def _tell_reading(info: Message, topic: str, rectified: str) -> None:
    if readings_differ(info):
        reading = reading_of(info, topic, rectified)
        _log.info("%s is read with the calibration's %s (rectified: %s)", topic, reading, rectified)
