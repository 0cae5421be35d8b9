"""Publishes a bag or a frame folder as its camera would."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from rclpy.node import Node

from tea_perception.errors import InputError
from tea_perception.frames.bag import IMAGES, INFOS, camera_messages
from tea_perception.frames.bag_writer import messages_of
from tea_perception.frames.folder import FOLDER_RATE_HZ, is_frame_folder, read_folder
from tea_perception.frames.frame import NS
from tea_perception.frames.messages import Message
from tea_perception.frames.sources import locate_source
from tea_perception.options import check_ranges, option
from tea_perception.ros.camera_publisher import CameraPublisher
from tea_perception.ros.conversion import from_rosbags
from tea_perception.ros.parameters import Parameters
from tea_perception.ros.running import run_node
from tea_perception.settings import Settings

_SETTLE_S = 0.5
"""Between being found by a subscriber and its being ready for the first frame."""
_MAX_PAUSE_S = 5.0
_MAX_OPENING_MESSAGES = 2000


@dataclass(frozen=True)
class ReplaySettings:
    source: str = option("", "A bag, a frame folder, or the output of `simulate`.")
    rate: float = option(1.0, "Speed, as a multiple of the recording's.", 0.01, 100, live=True)
    repeat: int = option(1, "Times to play it. 0: for ever.", 0, 10**9)
    color_topic: str = option("", "The colour topic, if the bag has several cameras.")
    depth_topic: str = option("", "The depth topic, if the bag has several cameras.")

    def __post_init__(self) -> None:
        check_ranges(self)


class ReplayNode(Node):
    """Waits for a subscriber, so that the start is not lost. A folder's frames get fresh stamps."""

    def __init__(self, **options: Any) -> None:
        super().__init__("replay_node", **options)
        self._settings = Parameters(self, ReplaySettings())
        if not self._settings.values.source:
            raise InputError("name a recording: -p source:=PATH")
        self._path = locate_source(self._settings.values.source)
        self._from_folder = is_frame_folder(self._path)
        self._camera = CameraPublisher(self)
        self._steps = self._play()
        self._wake_at = next(self._steps)

    def advance(self) -> bool:
        """Publish what is due. Return whether all has been played."""
        time.sleep(min(max(self._wake_at - time.monotonic(), 0), 0.05))
        try:
            if self._wake_at <= time.monotonic():
                self._wake_at = next(self._steps)
        except StopIteration:
            self._camera.wait_until_delivered()
            return True
        return False

    def _play(self) -> Iterator[float]:
        """Publish everything, yielding the time at which to go on."""
        messages = self._messages()
        # Look ahead to both images, whose types decide the topics to advertise.
        opening: list[tuple[str, float, Message]] = []
        images = {}
        for name, gap_s, message in messages:
            opening.append((name, gap_s, message))
            publisher = self._camera.advertise(name, message)
            if name in IMAGES:
                images[name] = publisher
            if len(images) == len(IMAGES) or len(opening) == _MAX_OPENING_MESSAGES:
                break
        self.get_logger().info("waiting for a subscriber to the images")
        while not all(publisher.get_subscription_count() for publisher in images.values()):
            yield time.monotonic() + 0.05
        due = time.monotonic() + _SETTLE_S
        calibrations: dict[str, Message] = {}
        for name, gap_s, message in chain(opening, messages):
            # After a stall, go on at the same pace instead of catching up in a burst.
            due = max(due + gap_s / self._settings.values.rate, time.monotonic() - 0.02)
            yield due
            if name in INFOS:
                calibrations[name] = message
                now = self.get_clock().now().to_msg()
                continue
            if self._from_folder:
                message.header.stamp = now
            # Sent with each image, so that a subscriber that joins late gets one too.
            info = name.replace("image", "camera_info")
            if info in calibrations:
                calibrations[info].header.stamp = message.header.stamp
                self._camera.publish(info, calibrations[info])
            self._camera.publish(name, message)

    def _messages(self) -> Iterator[tuple[str, float, Message]]:
        """Yield each topic, the seconds since the message before, and the message."""
        settings = self._settings.values
        path, previous_ns = self._path, None
        for _ in range(settings.repeat) if settings.repeat else count():
            if self._from_folder:
                for frame in read_folder(path, Settings()):
                    for index, (topic, message) in enumerate(messages_of(frame)):
                        gap_s = 0 if index else 1 / FOLDER_RATE_HZ
                        yield topic.removeprefix("/camera/"), gap_s, from_rosbags(message)
                continue
            for name, time_ns, message in camera_messages(
                path, settings.color_topic, settings.depth_topic
            ):
                gap_s = 0.0
                if time_ns is not None:
                    gap_s = (time_ns - previous_ns) / NS if previous_ns is not None else 0
                    previous_ns = time_ns
                yield name, min(gap_s, _MAX_PAUSE_S) if gap_s >= 0 else 0.1, from_rosbags(message)


def main() -> int:
    return run_node(ReplayNode, ReplayNode.advance)


if __name__ == "__main__":
    sys.exit(main())
