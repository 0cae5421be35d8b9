"""The node's result topics. Nothing is built for one that nobody reads."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from geometry_msgs.msg import PoseArray, PoseStamped, PoseWithCovarianceStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from tea_perception.core.arrays import Floats
from tea_perception.core.grades import GRADES
from tea_perception.cycle.focus import Focus
from tea_perception.cycle.reports import CutReport
from tea_perception.cycle.state import WAIT
from tea_perception.frames.frame import Frame
from tea_perception.output.drawing import draw_picks
from tea_perception.picking.targets import Target
from tea_perception.result import Result
from tea_perception.ros.common import conversion
from tea_perception.ros.picking.markers import pick_markers

TOPICS = {
    "tea/picking_points": Detection3DArray,
    "tea/picking_poses": PoseArray,
    "tea/candidates": Detection3DArray,
    "tea/next_view": PoseStamped,
    "tea/focus/pose": PoseWithCovarianceStamped,
    "tea/focus/nodes": PoseArray,
    "tea/focus/view": PoseStamped,
    "tea/obstacles": PointCloud2,
    "tea/detections": Detection2DArray,
    "tea/markers": MarkerArray,
    "tea/annotated": Image,
}
_CUTS_QUEUE = 100
Builders = dict[str, Callable[[], Any]]


class Outputs:
    def __init__(self, node: Node) -> None:
        # A depth of one: a slow reader gets the newest list, not a queue of stale ones.
        self._publishers = {
            name: node.create_publisher(kind, name, 1) for name, kind in TOPICS.items()
        }
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._state = node.create_publisher(String, "tea/state", latched)
        self._cuts = node.create_publisher(Detection3DArray, "tea/cuts", _CUTS_QUEUE)
        self._node, self._arms = node, dict[str, str]()
        self._state.publish(String(data=WAIT))

    def serve(self, arms: Sequence[str]) -> None:
        """Give each of these arms its list, and no other."""
        for topic in self._arms:
            self._node.destroy_publisher(self._publishers.pop(topic))
        self._arms = {f"tea/{arm}/picking_points": arm for arm in arms}
        for topic in self._arms:
            self._publishers[topic] = self._node.create_publisher(Detection3DArray, topic, 1)

    def publish_cuts(self, reports: Sequence[CutReport], frame_id: str) -> None:
        if reports:
            head = conversion.header(reports[-1].stamp_ns, frame_id)
            self._cuts.publish(conversion.cut_reports(head, reports))

    def publish(
        self,
        result: Result,
        frame: Frame | None = None,
        obstacles: Callable[[], Floats] | None = None,
    ) -> None:
        head = conversion.header(result.stamp_ns, result.frame_id)
        image_head = conversion.header(result.stamp_ns, frame.frame_id) if frame else head
        if result.focus:
            self._send(_of_focus(head, result.focus))
        # A state that nobody reads is not worked out, and whoever joins must not act on an old one.
        read = self._state.get_subscription_count() or not frame
        # These go before the lists, so that a planner has them when it acts on the picks.
        self._send(
            {
                "tea/next_view": lambda: (
                    (v := result.next_view) and conversion.pose_stamped(head, v)
                ),
                "tea/candidates": partial(_listed, head, lambda: result.candidates),
            }
        )
        self._state.publish(String(data=result.state if read else WAIT))
        poses, shoots = cache(lambda: conversion.cut_poses(result.picks)), result.shoots
        builders: Builders = {
            topic: partial(_listed, head, partial(result.picks_for, arm))
            for topic, arm in self._arms.items()
        }
        builders |= {
            "tea/picking_points": lambda: conversion.detections_3d(head, result.picks, poses()),
            "tea/picking_poses": lambda: PoseArray(header=head, poses=poses()),
            "tea/markers": lambda: pick_markers(head, result.picks),
        }
        if result.searched:
            grades = [GRADES[grade] for grade in shoots.grade]
            builders["tea/detections"] = lambda: conversion.detections_2d(
                image_head, shoots.xyxy, grades, shoots.score, result.shoot_ids
            )
        if frame:
            builders["tea/annotated"] = lambda: conversion.rgb_image(
                image_head, draw_picks(frame, result)
            )
        if frame and obstacles:
            # MoveIt clears the space between a cloud's origin and its points.
            to_camera = frame.axes @ frame.output.pose.inverse()
            builders["tea/obstacles"] = lambda: conversion.point_cloud(
                image_head, to_camera.apply(obstacles())
            )
        self._send(builders)

    def _send(self, builders: Builders) -> None:
        for name, build in builders.items():
            if self._publishers[name].get_subscription_count() and (message := build()):
                self._publishers[name].publish(message)


def _listed(head: Header, targets: Callable[[], Sequence[Target]]) -> Detection3DArray:
    return conversion.detections_3d(head, own := targets(), conversion.cut_poses(own))


def _of_focus(head: Header, focus: Focus) -> Builders:
    return {
        "tea/focus/pose": lambda: conversion.focus_pose(head, focus.target),
        "tea/focus/nodes": lambda: conversion.node_poses(head, focus.target),
        "tea/focus/view": lambda: (v := focus.view) and conversion.pose_stamped(head, v),
    }
