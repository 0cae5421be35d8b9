"""What the player and the picking node tell each other: the end, and the turns of lock-step.

The player states on `tea/replay` how it plays, and that it has ended. The node repeats each such
word on `tea/taken`. In lock-step it also names there the topic of every message that it has dealt
with, and only then does the player send the next.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.streams.messages import Message

PLAYING, LOCKSTEP, ENDED = "playing", "lockstep", "ended"
_STATE, _TAKEN = "tea/replay", "tea/taken"
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_PATIENCE_S = 10.0
_QUEUE = 1000
"""The node confirms other publishers' transforms too, which must not push out one that counts."""


class Leader:
    """The player's end. Its steps yield for as long as they wait for the picking node."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._confirmed: set[str] = set()
        self._state = node.create_publisher(String, _STATE, _LATCHED)
        self._taken = node.create_subscription(String, _TAKEN, self._hear, _QUEUE)

    def begin(self, *, lockstep: bool) -> Iterator[None]:
        if lockstep:
            yield from self._announce(LOCKSTEP)
        else:
            self._state.publish(String(data=PLAYING))

    def hand_over(self, camera: CameraPublisher, topic: str, message: Message) -> Iterator[None]:
        """Publish one message, and wait until the picking node has dealt with it."""
        publisher = camera.advertise(topic, message)
        yield from self._wait(lambda: self._reaches_follower(publisher), f"subscribe to {topic}")
        self._confirmed.discard(topic)
        camera.publish(topic, message)
        yield from self._wait(lambda: topic in self._confirmed, f"take a message on {topic}")

    def end(self) -> Iterator[None]:
        for _ in self._announce(ENDED):
            if not self._followers():
                return
            yield

    def _hear(self, word: String) -> None:
        self._confirmed.add(word.data)

    def _announce(self, state: str) -> Iterator[None]:
        # Repeated, since the node may answer before it has found our subscription.
        for _ in self._wait(lambda: state in self._confirmed, "answer"):
            self._state.publish(String(data=state))
            yield

    def _wait(self, done: Callable[[], bool], deed: str) -> Iterator[None]:
        since = time.monotonic()
        while not done():
            if time.monotonic() - since > _PATIENCE_S:
                self._node.get_logger().warning(f"waiting for an active picking node to {deed}")
                since = time.monotonic()
            yield

    def _reaches_follower(self, publisher: Publisher) -> bool:
        """Whether the picking node subscribes, and not only a viewer."""
        readers = _names(self._node.get_subscriptions_info_by_topic(publisher.topic_name))
        return bool(readers & self._followers() and publisher.get_subscription_count())

    def _followers(self) -> set[tuple[str, str]]:
        return _names(self._node.get_publishers_info_by_topic(self._taken.topic_name))


class Follower:
    """The picking node's end. `finish` is called when the recording has ended."""

    def __init__(self, node: Node, finish: Callable[[], None]) -> None:
        self._node, self._finish = node, finish
        self.state = ""
        """What the player last said. Empty if there is none."""
        self._taken = node.create_publisher(String, _TAKEN, _QUEUE)
        self._states = node.create_subscription(String, _STATE, self._hear, _LATCHED)

    @property
    def in_lockstep(self) -> bool:
        return self.state == LOCKSTEP

    def confirm(self, topic: str) -> None:
        if self.in_lockstep:
            self._taken.publish(String(data=topic))

    def refresh(self) -> None:
        """Forget a player that has gone."""
        if self.state and not self._node.count_publishers(self._states.topic_name):
            self.state = ""

    def close(self) -> None:
        self._node.destroy_subscription(self._states)
        self._node.destroy_publisher(self._taken)

    def _hear(self, word: String) -> None:
        if word.data == ENDED and self.state != ENDED:
            self._finish()
        self.state = word.data
        self._taken.publish(word)


def _names(endpoints: Iterable[Any]) -> set[tuple[str, str]]:
    return {(endpoint.node_namespace, endpoint.node_name) for endpoint in endpoints}
