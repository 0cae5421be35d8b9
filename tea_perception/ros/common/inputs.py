"""Subscriptions that adapt to whoever publishes: reliable or not, raw or compressed."""

import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from tea_perception.core.errors import InputError
from tea_perception.streams.messages import Message
from tea_perception.streams.topics import COMPRESSED_IMAGE, IMAGE, TRANSPORTS


class _Offer(NamedTuple):
    topic: str
    kind: Any
    reliable: bool = True
    latched: bool = False


class Input:
    """Large best-effort images are easily lost, so it is reliable wherever the publisher is."""

    def __init__(
        self,
        node: Node,
        name: str,
        kind: Any,
        receive: Callable[[Message], None],
        *,
        queue: int = 1,
        transports: tuple[str, ...] = (),
    ) -> None:
        self._node, self._receive, self._queue = node, receive, queue
        self.name, self.topic = name, node.resolve_topic_name(name)
        self._kind, self._transports = kind, transports
        self._candidates = [
            f"{topic}{suffix}"
            for topic in dict.fromkeys([self.topic, _older_d405_name(self.topic)])
            for suffix in ("", *(f"/{transport}" for transport in transports))
        ]
        self.published = False
        """Whether anything offers this topic."""
        self._subscribe(self._on_offer() or _Offer(self.topic, kind))

    def adapt(self) -> None:
        offer = self._on_offer()
        if offer and offer != self._offer:
            self.close()
            self._subscribe(offer)

    def drain(self) -> None:
        """Receive all that is queued. An executor hands over only one message a turn."""
        subscription = self._subscription
        for _ in range(self._queue):
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, False)
            if taken is None:
                return
            self._receive(taken[0])

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _on_offer(self) -> _Offer | None:
        for topic in self._candidates:
            publishers = self._node.get_publishers_info_by_topic(topic)
            if publishers:
                self.published = True
                compressed = self._transports and publishers[0].topic_type == COMPRESSED_IMAGE
                offered = [publisher.qos_profile for publisher in publishers]
                latched = all(q.durability == DurabilityPolicy.TRANSIENT_LOCAL for q in offered)
                return _Offer(
                    topic,
                    CompressedImage if compressed else self._kind,
                    all(q.reliability == ReliabilityPolicy.RELIABLE for q in offered),
                    # A calibration may be sent just once. An old image is of no use.
                    latched and self._kind is CameraInfo,
                )
        self.published = False
        return None

    def _subscribe(self, offer: _Offer) -> None:
        qos = QoSProfile(depth=self._queue)
        if not offer.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if offer.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        try:
            self._subscription = self._node.create_subscription(
                offer.kind, offer.topic, self._receive, qos
            )
        except RuntimeError as error:
            raise InputError(
                f"{self.name} cannot subscribe to {offer.topic}. Is another of the node's topics "
                f"remapped to it too? ({error})"
            ) from error
        self._offer = offer


def image_input(
    node: Node, name: str, receive: Callable[[Message], None], camera: str = ""
) -> Input:
    # A queue of one drops the backlog before it is even deserialised.
    return Input(node, posixpath.join(camera, name), Image, receive, transports=(TRANSPORTS[name],))


def _older_d405_name(topic: str) -> str:
    """Before 4.57.4, realsense-ros had a name of its own for a D405's colour."""
    return re.sub("/color/image_raw$", "/color/image_rect_raw", topic)


def why_silent(node: Node, source: Input) -> str:
    if source.published:
        return (
            f"{source.topic} has a publisher, but no images arrive. Check the camera's driver, "
            "and the transport if the images are large. Fast DDS may deliver nothing between two "
            "users on one machine, such as root in Docker and you: run both as one user."
        )
    images = [
        topic
        for topic, kinds in node.get_topic_names_and_types()
        if {IMAGE, COMPRESSED_IMAGE} & set(kinds) and node.count_publishers(topic)
        if not topic.endswith("tea/annotated")
    ]
    advice = f"Remap {source.name} to one of {sorted(images)}."
    return f"nothing publishes {source.topic}. " + (
        advice if images else "No image topic exists: start the camera, and check ROS_DOMAIN_ID."
    )
