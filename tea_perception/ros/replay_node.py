"""Publishes a bag or a frame folder as its camera would."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from tea_perception.core.errors import InputError
from tea_perception.core.options import check_ranges, option
from tea_perception.frames.frame import NS
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.parameters import Parameters
from tea_perception.ros.common.running import run_node
from tea_perception.ros.replay.link import Leader
from tea_perception.ros.replay.playlist import Entry, playlist
from tea_perception.sources.folder import is_frame_folder
from tea_perception.sources.opening import locate_source
from tea_perception.streams.messages import Message, stamp_of
from tea_perception.streams.topics import IMAGES, INFOS

_SETTLE_S = 0.5
"""Between being found by a subscriber and its being ready for the first frame."""
_CLOSING_S = 0.1
_POLL_S = 0.05
_MAX_OPENING_MESSAGES = 2000
_COLOUR = "color/image"


@dataclass(frozen=True)
class ReplaySettings:
    source: str = option("", "A bag, a frame folder, or the output of `simulate`.")
    rate: float = option(1.0, "Speed, as a multiple of the recording's.", 0.01, 100, live=True)
    repeat: int = option(1, "Times to play it. 0: for ever.", 0, 10**9)
    lockstep: bool = option(False, "Wait for the picking node at each message, and lose no frame.")
    clock: bool = option(True, "Publish the colour images' stamps on `/clock`.")
    color_topic: str = option("", "The colour topic, if the bag has several cameras.")
    depth_topic: str = option("", "The depth topic, if the bag has several cameras.")

    def __post_init__(self) -> None:
        check_ranges(self)


class ReplayNode(Node):
    """Waits for a subscriber, so that the start is not lost. A folder's frames get fresh stamps."""

    def __init__(self, **options: Any) -> None:
        super().__init__("replay_node", **options)
        self._settings = Parameters(self, ReplaySettings())
        settings = self._settings.values
        if not settings.source:
            raise InputError("name a recording: -p source:=PATH")
        path = locate_source(settings.source)
        self._from_folder, self._lockstep = is_frame_folder(path), settings.lockstep
        self._camera, self._link = CameraPublisher(self), Leader(self)
        self._ticks = self.create_publisher(Clock, "/clock", 1) if settings.clock else None
        self._calibrations: dict[str, Message] = {}
        self._stamp_ns = 0
        entries = playlist(path, settings.repeat, settings.color_topic, settings.depth_topic)
        opening, images = self._look_ahead(entries)
        self._steps = self._play(chain(opening, entries), images)

    def advance(self) -> bool:
        """Publish what is due, or wait a little. Return whether all has been played."""
        try:
            pause_s = next(self._steps)
        except StopIteration:
            return True
        assert self.executor
        # Unlike a sleep, this ends as soon as the picking node answers.
        self.executor.spin_once(_POLL_S if pause_s is None else min(pause_s, _POLL_S))
        return False

    def _look_ahead(self, entries: Iterator[Entry]) -> tuple[list[Entry], list[Publisher]]:
        """Read as far as both images, whose types decide the topics to advertise."""
        opening, images = [], {}
        for entry in entries:
            opening.append(entry)
            publisher = self._camera.advertise(entry.topic, entry.message)
            if entry.topic in IMAGES:
                images[entry.topic] = publisher
                self._stamp_ns = self._stamp_ns or stamp_of(entry.message)
            if len(images) == len(IMAGES) or len(opening) == _MAX_OPENING_MESSAGES:
                break
        return opening, list(images.values())

    def _play(self, entries: Iterator[Entry], images: list[Publisher]) -> Iterator[float | None]:
        """Publish everything. Yield the seconds left of a pause, or None while waiting for news."""
        yield from self._link.begin(lockstep=self._lockstep)
        self.get_logger().info("waiting for a subscriber to the images")
        while not all(publisher.get_subscription_count() for publisher in images):
            yield None
        due = time.monotonic() + _SETTLE_S
        for pause_s in _until(due):
            self._tick()
            yield pause_s
        for topic, gap_s, message in entries:
            # After a stall, go on at the same pace instead of catching up in a burst.
            due = max(due + gap_s / self._settings.values.rate, time.monotonic() - 0.02)
            yield from _until(due)
            if self._from_folder and not self._lockstep:
                self._restamp(topic, message)
            if topic == _COLOUR:
                self._stamp_ns = stamp_of(message)
                self._tick()
            if self._lockstep:
                yield from self._link.hand_over(self._camera, topic, message)
            else:
                self._send(topic, message)
        self._camera.wait_until_delivered()
        # So that the node's closing, empty list is stamped later than its last picks.
        self._stamp_ns += round(_CLOSING_S * NS)
        self._tick()
        yield from _until(time.monotonic() + _CLOSING_S)
        yield from self._link.end()

    def _restamp(self, topic: str, message: Message) -> None:
        """Each of a folder's frames opens with its calibration."""
        if topic in INFOS:
            self._frame_stamp = self.get_clock().now().to_msg()
        message.header.stamp = self._frame_stamp

    def _send(self, topic: str, message: Message) -> None:
        if topic in INFOS:
            self._calibrations[topic] = message
            return
        # Sent with each image, so that a subscriber that joins late gets one too.
        if (info := topic.replace("image", "camera_info")) in self._calibrations:
            self._calibrations[info].header.stamp = message.header.stamp
            self._camera.publish(info, self._calibrations[info])
        self._camera.publish(topic, message)

    def _tick(self) -> None:
        if self._ticks and self._stamp_ns > 0:
            self._ticks.publish(Clock(clock=Time(nanoseconds=self._stamp_ns).to_msg()))


def _until(due: float) -> Iterator[float]:
    """Yield the seconds that are left: at least once, so that a signal is noticed."""
    yield 0.0
    while (left_s := due - time.monotonic()) > 0:
        yield left_s


def main() -> int:
    return run_node(ReplayNode, ReplayNode.advance)


if __name__ == "__main__":
    sys.exit(main())
