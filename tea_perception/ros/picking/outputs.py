"""The node's result topics. Nothing is built for one that nobody reads."""

from functools import cache

from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from tea_perception.core.grades import GRADES
from tea_perception.frames.frame import Frame
from tea_perception.output.drawing import draw_picks
from tea_perception.result import Result
from tea_perception.ros.common import conversion
from tea_perception.ros.picking.markers import pick_markers

TOPICS = {
    "tea/picking_points": Detection3DArray,
    "tea/picking_poses": PoseArray,
    "tea/candidates": Detection3DArray,
    "tea/next_view": PoseStamped,
    "tea/detections": Detection2DArray,
    "tea/markers": MarkerArray,
    "tea/annotated": Image,
}


class Outputs:
    def __init__(self, node: Node) -> None:
        # A depth of one: a slow reader gets the newest list, not a queue of stale ones.
        self._publishers = {
            name: node.create_publisher(kind, name, 1) for name, kind in TOPICS.items()
        }

    def publish(self, result: Result, frame: Frame | None = None) -> None:
        head = conversion.header(result.stamp_ns, result.frame_id)
        image_head = conversion.header(result.stamp_ns, frame.frame_id) if frame else head
        poses = cache(lambda: conversion.cut_poses(result.picks))
        shoots = result.shoots
        # The first two go first, so that a planner has them when it acts on the picks.
        builders = {
            "tea/next_view": lambda: (v := result.next_view) and conversion.pose_stamped(head, v),
            "tea/candidates": lambda: conversion.detections_3d(
                head, result.candidates, conversion.cut_poses(result.candidates)
            ),
            "tea/picking_points": lambda: conversion.detections_3d(head, result.picks, poses()),
            "tea/picking_poses": lambda: PoseArray(header=head, poses=poses()),
            "tea/detections": lambda: conversion.detections_2d(
                image_head, shoots.xyxy, [GRADES[grade] for grade in shoots.grade], shoots.score
            ),
            "tea/markers": lambda: pick_markers(head, result.picks),
        }
        if not result.searched:
            del builders["tea/detections"]
        if frame:
            builders["tea/annotated"] = lambda: conversion.rgb_image(
                image_head, draw_picks(frame, result)
            )
        for name, build in builders.items():
            if self._publishers[name].get_subscription_count() and (message := build()):
                self._publishers[name].publish(message)
