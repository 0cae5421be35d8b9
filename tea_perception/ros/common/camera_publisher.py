"""Publishing as a camera driver would."""

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CompressedImage
from tf2_msgs.msg import TFMessage

from tea_perception.streams.messages import Message
from tea_perception.streams.topics import transport_of


class CameraPublisher:
    """Takes messages under the picking node's topic names, and advertises each on first use."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers: dict[str, Publisher] = {}
        self._static: dict[str, Message] = {}

    def advertise(self, name: str, message: Message) -> Publisher:
        if name not in self._publishers:
            topic, qos = name, QoSProfile(depth=100 if name == "/tf" else 5)
            if isinstance(message, CompressedImage):
                topic = f"{self._node.resolve_topic_name(name)}/{transport_of(name)}"
            if name == "/tf_static":
                qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._publishers[name] = self._node.create_publisher(type(message), topic, qos)
        return self._publishers[name]

    def publish(self, name: str, message: Message) -> None:
        if name == "/tf_static":
            # A late joiner gets only the last message, so that one must hold them all.
            self._static |= {link.child_frame_id: link for link in message.transforms}
            message = TFMessage(transforms=list(self._static.values()))
        self.advertise(name, message).publish(message)

    def wait_until_delivered(self) -> None:
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=2))
