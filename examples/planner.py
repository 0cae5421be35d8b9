"""The whole picking cycle: cut what is offered, report it, and look where the node asks.

It needs only standard messages. As it stands, it picks the simulated row:

    ros2 launch tea_perception harvest.launch.py
    python3 examples/planner.py --ros-args -p use_sim_time:=true

For a robot, put your arm behind `arm/cut`, `arm/view` and `arm/done`.
"""

import contextlib
import math

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection3DArray

LOOK_S = 1.0
"""A halt must last until the node has confirmed what it shows, and checked the last cut."""
PATIENCE_S, PATIENCE_LISTS = 2.0, 10
ARRIVED_M = 0.02


class Planner(Node):
    def __init__(self) -> None:
        super().__init__("planner")
        self.max_age = self.declare_parameter("max_age", 1.0).value
        self.finished = self.waiting = self.at_home = self.healthy = False
        self.cutting = self.last_cut = ""
        self.home = self.going_to = self.next_view = None
        self.still_since = math.inf
        """When the arm came to rest. While it moves, no list is new enough."""
        self.lists = 0
        """Since then."""

        self.cut = self.create_publisher(PoseStamped, "arm/cut", 10)
        self.view = self.create_publisher(PoseStamped, "arm/view", 10)
        self.picked = self.create_publisher(String, "tea/picked", 10)
        self.failed = self.create_publisher(String, "tea/failed", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(PoseStamped, "arm/done", self.arm_done, latched)
        self.create_subscription(DiagnosticArray, "/diagnostics", self.hear_status, 10)
        # Queues of one: act on the newest only.
        self.create_subscription(PoseStamped, "tea/next_view", self.hear_view, 1)
        self.create_subscription(Detection3DArray, "tea/candidates", self.hear_candidates, 1)
        self.create_subscription(Detection3DArray, "tea/picking_points", self.choose, 1)

    def hear_status(self, array: DiagnosticArray) -> None:
        """An empty list means that the work is done only while the node's input is sound."""
        for status in array.status:
            if status.name == f"{self.get_namespace()}/picking_node".lstrip("/"):
                self.healthy = status.level == DiagnosticStatus.OK

    def hear_view(self, view: PoseStamped) -> None:
        self.next_view = view

    def hear_candidates(self, shoots: Detection3DArray) -> None:
        reasons = (shoot.results[0].hypothesis.class_id for shoot in shoots.detections)
        self.waiting = not {"deferred", "settling"}.isdisjoint(reasons)

    def choose(self, picks: Detection3DArray) -> None:
        # A wrist camera goes blind on every approach, so no list aborts a motion under way.
        rested = seconds(picks.header) - self.still_since
        if rested <= 0 or not self.is_connected():
            return
        # The node refuses late images, but a list can still grow old on its way here.
        age = self.get_clock().now().nanoseconds / 1e9 - seconds(picks.header)
        if age > self.max_age:
            self.get_logger().warning(f"ignoring a list {age:.1f} s old", throttle_duration_sec=5)
            return
        # A list made just before our report still holds the shoot that we cut.
        just_cut = self.last_cut if rested < LOOK_S else ""
        pick = next((pick for pick in picks.detections if pick.id != just_cut), None)
        view, self.lists = self.next_view, self.lists + 1
        if pick:
            result = pick.results[0]
            self.get_logger().info(f"cutting {pick.id}, grade {result.hypothesis.class_id}")
            self.cutting, self.still_since = pick.id, math.inf
            # z runs up the stem; the tool comes in from the +x side.
            self.cut.publish(PoseStamped(header=picks.header, pose=result.pose.pose))
        elif view and seconds(view.header) > self.still_since + LOOK_S:
            self.go(view)
        elif rested > PATIENCE_S and self.lists > PATIENCE_LISTS and not self.waiting:
            # No view comes if none is worth it, or if the camera is of no use where it is.
            self.finished = self.at_home and self.healthy
            if not self.at_home:
                self.failed.publish(String(data="next_view"))
                self.go(self.home)

    def go(self, view: PoseStamped) -> None:
        self.get_logger().info("going home" if view is self.home else "looking again")
        self.going_to, self.still_since, self.at_home = view, math.inf, view is self.home
        self.view.publish(view)

    def arm_done(self, camera: PoseStamped) -> None:
        """The arm is at rest, and says where its camera is."""
        if self.cutting:
            # If your tool knows that it missed, say so on tea/failed. If not, the node will see it.
            self.picked.publish(String(data=self.cutting))
        elif self.going_to and math.dist(place(camera), place(self.going_to)) > ARRIVED_M:
            self.failed.publish(String(data="next_view"))
        self.last_cut, self.cutting, self.going_to = self.cutting, "", None
        self.home, self.still_since, self.lists = self.home or camera, seconds(camera.header), 0

    def is_connected(self) -> bool:
        """What is sent before the other end has been found is lost."""
        return all(p.get_subscription_count() for p in (self.cut, self.view, self.picked))


def seconds(header: Header) -> float:
    return float(Time.from_msg(header.stamp).nanoseconds / 1e9)


def place(pose: PoseStamped) -> tuple[float, float, float]:
    return pose.pose.position.x, pose.pose.position.y, pose.pose.position.z


if __name__ == "__main__":
    rclpy.init()
    planner = Planner()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        while not planner.finished:
            rclpy.spin_once(planner)
        planner.get_logger().info("nothing is left to pick")
