"""A recording as the ROS messages that its camera sent, with the pauses between them."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tea_perception.frames.frame import NS, Frame
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.settings import Settings
from tea_perception.sources.bag import camera_messages
from tea_perception.sources.folder import FOLDER_RATE_HZ, is_frame_folder, read_folder
from tea_perception.streams.encoding import messages_of
from tea_perception.streams.messages import Message

_MAX_PAUSE_S = 5.0


class Entry(NamedTuple):
    topic: str
    """Under the picking node's name for it."""
    gap_s: float
    """Since the entry before."""
    message: Message


def playlist(path: Path, repeat: int, color_topic: str, depth_topic: str) -> Iterator[Entry]:
    """Yield the recording `repeat` times, or for ever if that is 0."""
    rounds = range(repeat) if repeat else count()
    if is_frame_folder(path):
        yield from _stamped_from_now(
            frame for _ in rounds for frame in read_folder(path, Settings())
        )
        return
    previous_ns = None
    for _ in rounds:
        for name, time_ns, message in camera_messages(path, color_topic, depth_topic):
            gap_s = 0.0
            if time_ns is not None:
                gap_s = (time_ns - previous_ns) / NS if previous_ns is not None else 0
                previous_ns = time_ns
            yield Entry(
                name, min(gap_s, _MAX_PAUSE_S) if gap_s >= 0 else 0.1, from_rosbags(message)
            )


def _stamped_from_now(frames: Iterator[Frame]) -> Iterator[Entry]:
    start_ns = time.time_ns()
    for number, frame in enumerate(frames):
        stamped = replace(frame, stamp_ns=start_ns + number * NS // FOLDER_RATE_HZ)
        for index, (topic, message) in enumerate(messages_of(stamped)):
            gap_s = 0 if index else 1 / FOLDER_RATE_HZ
            yield Entry(topic, gap_s, from_rosbags(message))
