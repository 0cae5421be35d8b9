"""Results as standard ROS messages.

Numbers go through `tolist` or `float`: rclpy sends a NumPy scalar in a float field as garbage.
"""

import array
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import (
    Pose,
    PoseArray,
    PoseStamped,
    PoseWithCovariance,
    PoseWithCovarianceStamped,
    TransformStamped,
)
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.cycle.reports import CutReport
from tea_perception.frames import pose as rigid
from tea_perception.frames.frame import NS
from tea_perception.picking.targets import Candidate, Target
from tea_perception.streams.messages import Message

AXIS_SIGMA_RAD = 0.2
"""Stated for every orientation; it is not estimated pick by pick."""
_TYPES = {t.__name__: t for t in (CameraInfo, CompressedImage, Image, TFMessage, TransformStamped)}


def header(stamp_ns: int, frame_id: str) -> Header:
    return Header(stamp=Time(sec=stamp_ns // NS, nanosec=stamp_ns % NS), frame_id=frame_id)


def as_bytes(pixels: NDArray[Any]) -> "array.array[int]":
    """rclpy takes this type whole, and checks any other byte by byte."""
    return array.array("B", pixels.tobytes())


def rgb_image(head: Header, rgb: Pixels) -> Image:
    height, width = rgb.shape[:2]
    return Image(
        header=head, height=height, width=width, encoding="rgb8", step=3 * width, data=as_bytes(rgb)
    )


def detections_2d(
    head: Header, xyxy: Floats, names: Sequence[str], scores: Floats, ids: Sequence[str] = ()
) -> Detection2DArray:
    message = Detection2DArray(header=head)
    boxes = np.hstack([(xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]]).tolist()
    for box, name, score in zip(boxes, names, scores, strict=True):
        detection = Detection2D(header=head, results=[_hypothesis(name, score)])
        bbox = detection.bbox
        bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y = box
        message.detections.append(detection)
    for detection, own in zip(message.detections, ids, strict=False):
        detection.id = own
    return message


def cut_poses(picks: Sequence[Target]) -> list[Pose]:
    """z runs up the stem, and x points from the cut towards the clearest side."""
    if not picks:
        return []
    x, z = np.array([p.approach for p in picks]), np.array([p.axis for p in picks])
    turns = Rotation.from_matrix(np.stack([x, np.cross(z, x), z], -1)).as_quat()
    return [pose(pick.position, xyzw) for pick, xyzw in zip(picks, turns, strict=True)]


def pose(position: Floats, xyzw: Floats) -> Pose:
    message = Pose()
    point, turn = message.position, message.orientation
    point.x, point.y, point.z = position.tolist()
    turn.x, turn.y, turn.z, turn.w = xyzw.tolist()
    return message


def pose_stamped(head: Header, placed: rigid.Pose) -> PoseStamped:
    return PoseStamped(header=head, pose=pose(placed.translation, placed.xyzw))


def detections_3d(head: Header, picks: Sequence[Target], poses: Sequence[Pose]) -> Detection3DArray:
    """The class of a pick is its grade, and that of a candidate the reason why it is withheld.

    A candidate's grade is its second result.
    """
    message = Detection3DArray(header=head)
    headers = {stamp: header(stamp, head.frame_id) for stamp in {pick.seen_ns for pick in picks}}
    for pick, cut in zip(picks, poses, strict=True):
        result = _hypothesis(pick.reason if isinstance(pick, Candidate) else pick.grade, pick.score)
        _fill(result.pose, cut, pick.covariance)
        detection = Detection3D(header=headers[pick.seen_ns], id=pick.id, results=[result])
        if isinstance(pick, Candidate):
            detection.results.append(_hypothesis(pick.grade, pick.score))
        centre, size = detection.bbox.center, detection.bbox.size
        middle = (pick.position + pick.axis * (pick.length / 2)).tolist()
        centre.position.x, centre.position.y, centre.position.z = middle
        centre.orientation = cut.orientation
        size.x, size.y, size.z = 2 * pick.radius, 2 * pick.radius, pick.length
        message.detections.append(detection)
    return message


def focus_pose(head: Header, target: Target) -> PoseWithCovarianceStamped:
    message = PoseWithCovarianceStamped(header=head)
    _fill(message.pose, cut_poses([target])[0], target.covariance)
    return message


def node_poses(head: Header, target: Target) -> PoseArray:
    """Each is turned as the cut is."""
    poses = cut_poses([replace(target, position=node) for node in target.nodes])
    return PoseArray(header=head, poses=poses)


def cut_reports(head: Header, reports: Sequence[CutReport]) -> Detection3DArray:
    message = Detection3DArray(header=head)
    for report in reports:
        results = [_hypothesis(report.outcome, 1), _hypothesis(report.grade, 1)]
        detection = Detection3D(header=head, id=report.id, results=results)
        results[0].pose.pose = detection.bbox.center = pose(report.position, np.eye(4)[3])
        message.detections.append(detection)
    return message


def point_cloud(head: Header, points: Floats) -> PointCloud2:
    return PointCloud2(
        header=head,
        height=1,
        width=len(points),
        fields=[
            PointField(name=name, offset=4 * at, datatype=PointField.FLOAT32, count=1)
            for at, name in enumerate("xyz")
        ],
        point_step=12,
        row_step=12 * len(points),
        data=as_bytes(points.astype("<f4")),
        is_dense=True,
    )


def from_rosbags(source: Message, target: Message = None) -> Message:
    """Copy a message that the `rosbags` library made, of ROS 1 or 2, into rclpy's type."""
    target = target or _TYPES[source.__msgtype__.rpartition("/")[2]]()
    for spec in fields(source):
        name, value = spec.name.lower(), getattr(source, spec.name)
        if name not in target.get_fields_and_field_types():
            continue
        if is_dataclass(value):
            value = from_rosbags(value, getattr(target, name))
        elif isinstance(value, list):
            value = [from_rosbags(item) for item in value]
        elif isinstance(value, np.ndarray):
            value = as_bytes(value) if name == "data" else value.tolist()
        setattr(target, name, value)
    return target


def _fill(message: PoseWithCovariance, cut: Pose, of_position: Floats) -> None:
    message.pose = cut
    covariance = message.covariance.reshape(6, 6)
    covariance[:3, :3] = of_position
    covariance.flat[21::7] = AXIS_SIGMA_RAD**2


def _hypothesis(name: str, score: float) -> ObjectHypothesisWithPose:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = name, float(score)
    return result
