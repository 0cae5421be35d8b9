"""A subscriber that reads the picking node's topics as a planner would."""

from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from scipy.spatial.transform import Rotation
from vision_msgs.msg import Detection3DArray

from tea_perception.frames.frame import NS
from tea_perception.output.records import Record
from tea_perception.streams.messages import stamp_of


class Listener(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("listener", **options)
        self.lists: list[Detection3DArray] = []
        self.statuses: list[Any] = []
        self.points = self.create_subscription(
            Detection3DArray, "tea/picking_points", self.lists.append, 100
        )
        self.create_subscription(DiagnosticArray, "/diagnostics", self._hear, 100)

    def _hear(self, array: Any) -> None:
        self.statuses.extend(array.status)


def record_of(message: Detection3DArray) -> Record:
    """Return the list as a line of `pick --json`, as far as the message holds one."""
    picks = []
    for detection in message.detections:
        result = detection.results[0]
        point, turn = result.pose.pose.position, result.pose.pose.orientation
        axes = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        picks.append(
            {
                "id": detection.id,
                "grade": result.hypothesis.class_id,
                "score": result.hypothesis.score,
                "position": [point.x, point.y, point.z],
                "axis": axes[:, 2].tolist(),
                "approach": axes[:, 0].tolist(),
                "covariance": np.reshape(result.pose.covariance, (6, 6))[:3, :3].ravel().tolist(),
            }
        )
    return {"stamp": stamp_of(message) / NS, "frame_id": message.header.frame_id, "picks": picks}
