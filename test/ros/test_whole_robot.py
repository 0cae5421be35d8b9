"""Several cameras and arms, the state, focus and the ledger, over DDS."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray, Detection3DArray

from support.rig import ROOT, ids, positions
from support.scenes import THREE, assert_cuts, orbit, view


def listen(rig, kind, topic, qos=10):
    heard = []
    rig.node.create_subscription(kind, topic, heard.append, qos)
    return heard


def test_two_cameras_serve_two_arms_and_a_silent_one_stops_only_itself(rig):
    def send(names=("front", "side")):
        rig.index += 1
        for name, degrees in zip(names, (0, 50), strict=False):
            frame = view(THREE, rig.index, pose=orbit(degrees))
            rig.send(rig.messages(replace(frame, source=name, frame_id=f"{name}_optical")))

    robot = {"cameras": ["front", "side"], "arms": ["left", "right"], "arm_spacing": 0.05}
    rig.start(target_frame="world", **robot)
    lists = [listen(rig, Detection3DArray, f"tea/{arm}/picking_points") for arm in robot["arms"]]
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    states = listen(rig, String, "tea/state", latched)
    found = listen(rig, Detection2DArray, "tea/detections")
    poses = listen(rig, PoseWithCovarianceStamped, "tea/focus/pose")
    nodes, clouds = (
        listen(rig, PoseArray, "tea/focus/nodes"),
        listen(rig, PointCloud2, "tea/obstacles"),
    )
    rig.says("3 picks", send)
    rig.until(lambda: all(own and own[-1].detections for own in lists) and found, send)
    assert_cuts([*positions(lists[0][-1]), *positions(lists[1][-1])])
    assert set(ids(found[-1])) == {*ids(lists[0][-1]), *ids(lists[1][-1])}

    rig.tell("focus", ids(lists[1][-1])[0])
    rig.until(lambda: poses and nodes and clouds, send)
    point, tip = poses[-1].pose.pose.position, nodes[-1].poses[0].position
    np.testing.assert_allclose([point.x, point.y, point.z], positions(lists[1][-1])[0], atol=0.001)
    assert min(np.linalg.norm(s.keypoints[0] - (tip.x, tip.y, tip.z)) for s in THREE) < 0.001
    cloud = np.frombuffer(clouds[-1].data, "<f4").reshape(clouds[-1].width, 3)
    assert clouds[-1].header.frame_id.endswith("_optical") and np.median(cloud[:, 2]) == 0.5

    rig.says("Camera side: ", lambda: send(["front"]))
    assert len(rig.picks(each=lambda: send(["front"])).detections) == 3
    rig.until(lambda: states[-1].data == "pick", lambda: send(["front"]))
    rig.until(lambda: states[-1].data == "fault" and not lists[0][-1].detections)


def test_a_node_without_ros_says_so_in_one_line():
    command = sys.executable, "-S", "-m", "tea_perception.ros.picking_node"
    bare = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=bare, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "needs ROS 2" in done.stderr
