"""The cycle of docs/planner.md. Put your arm behind `arm/cut`, `arm/view` and `arm/done`."""

import math
from functools import partial
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String
from vision_msgs.msg import Detection3DArray

PATIENCE_S, ARRIVED_M = 10.0, 0.02
rclpy.init()
node, newest = rclpy.create_node("planner"), dict[str, Any]()
max_age = node.declare_parameter("max_age", 1.0).value
has_camera = node.declare_parameter("has_camera", True).value
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
for topic, kind, qos in [
    ("arm/done", PoseStamped, latched),  # The arm is at rest, and says where its camera is.
    ("tea/next_view", PoseStamped, QoSProfile(depth=1)),
    ("tea/state", String, latched),
    ("tea/picking_points", Detection3DArray, QoSProfile(depth=1)),
]:
    node.create_subscription(kind, topic, partial(newest.__setitem__, topic), qos)
cut, view = (node.create_publisher(PoseStamped, f"arm/{name}", 10) for name in ("cut", "view"))
picked, failed = (node.create_publisher(String, f"tea/{name}", 10) for name in ("picked", "failed"))


def receive(topic: str, publisher: Any = None, command: Any = None) -> Any:
    if publisher:
        newest.pop(topic, None)
        publisher.publish(command)
    while topic not in newest:
        rclpy.spin_once(node)
    return newest.pop(topic)


def seconds(message: PoseStamped) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


home = rest = receive("arm/done")
last_cut, state = "", "wait"
while state != "done":
    picks = receive("tea/picking_points")
    rested = seconds(picks) - seconds(rest)
    if (age := node.get_clock().now().nanoseconds / 1e9 - seconds(picks)) > max_age:
        node.get_logger().warning(f"ignoring a list {age:.1f} s old", throttle_duration_sec=5)
    connected = all(each.get_subscription_count() for each in (cut, view, picked, failed))
    if age > max_age or rested <= 0 or not connected:
        continue
    state, goal = newest.pop("tea/state", String(data="wait")).data, newest.get("tea/next_view")
    # A list made just before our report still holds the shoot that we cut.
    if pick := next((p for p in picks.detections if p.id != last_cut or rested > 1), None):
        node.get_logger().info(f"cutting {pick.id}, grade {pick.results[0].hypothesis.class_id}")
        pose = PoseStamped(header=picks.header, pose=pick.results[0].pose.pose)
        rest, last_cut, state = receive("arm/done", cut, pose), pick.id, "wait"
        picked.publish(String(data=pick.id))
    elif has_camera and state == "look" and goal and seconds(goal) > seconds(rest):
        rest = receive("arm/done", view, goal)
        ends = [(p.x, p.y, p.z) for p in (rest.pose.position, goal.pose.position)]
        if math.dist(*ends) > ARRIVED_M:
            failed.publish(String(data="next_view"))
    elif has_camera and state in ("wait", "fault") and rested > PATIENCE_S:
        failed.publish(String(data="next_view"))  # The camera is of no use where it is.
        rest = receive("arm/done", view, home)
node.get_logger().info("nothing is left to pick")
