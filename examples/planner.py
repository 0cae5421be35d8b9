"""A planner that takes the first pick, pretends to cut it, and reports back.

It needs only standard messages. Put your arm's motion in place of the timer.
"""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import String
from vision_msgs.msg import Detection3DArray


class Planner(Node):
    def __init__(self) -> None:
        super().__init__("planner")
        self.seconds = self.declare_parameter("seconds_a_pick", 2.0).value
        self.max_age = self.declare_parameter("max_age", 1.0).value
        self.busy_with = ""
        self.last_done = ""
        self.picked = self.create_publisher(String, "tea/picked", 10)
        self.failed = self.create_publisher(String, "tea/failed", 10)
        # A queue of one: act on the newest list only.
        self.create_subscription(Detection3DArray, "tea/picking_points", self.choose, 1)

    def choose(self, picks: Detection3DArray) -> None:
        # An empty list means "start no new pick". A wrist camera goes blind on every approach,
        # so it never aborts the pick under way.
        if self.busy_with:
            return
        # The node refuses late images, but a list can still grow old on its way here.
        age = (
            self.get_clock().now().nanoseconds - Time.from_msg(picks.header.stamp).nanoseconds
        ) / 1e9
        if picks.detections and age > self.max_age:
            self.get_logger().warning(f"ignoring a list {age:.1f} s old", throttle_duration_sec=5)
            return
        # A list made just before our report still holds the shoot that we cut.
        pick = next((pick for pick in picks.detections if pick.id != self.last_done), None)
        if pick is None:
            return
        result = pick.results[0]
        cut = result.pose.pose  # z runs up the stem; come in from the +x side.
        self.get_logger().info(
            f"cutting {pick.id}, grade {result.hypothesis.class_id}, at ({cut.position.x:.3f}, "
            f"{cut.position.y:.3f}, {cut.position.z:.3f}) in {picks.header.frame_id}"
        )
        self.busy_with = pick.id
        self.motion = self.create_timer(self.seconds, lambda: self.finish(success=True))

    def finish(self, success: bool) -> None:
        self.destroy_timer(self.motion)
        (self.picked if success else self.failed).publish(String(data=self.busy_with))
        self.last_done, self.busy_with = self.busy_with, ""


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Planner())
