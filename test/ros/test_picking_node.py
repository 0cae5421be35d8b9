import signal
import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray, PoseStamped
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray
from visualization_msgs.msg import MarkerArray

from support.rig import PATIENCE_S, ROOT, Rig, ids, positions, values
from support.scenes import OPTICAL, THREE, Shoot, assert_cuts, blind, view
from tea_perception.ros.common.conversion import header, pose_stamped
from tea_perception.ros.harness.listener import record_of
from tea_perception.streams.messages import stamp_of


def test_known_cuts_come_back_within_a_millimetre_from_a_moving_camera(rig, intake):
    rig.start(intake=intake, target_frame="world")
    message = rig.picks(each=lambda: rig.send(rig.next_messages(x=0.02 * np.sin(rig.index))))

    assert message.header.frame_id == "world"
    assert_cuts(positions(message))
    picks = sorted(record_of(message)["picks"], key=lambda pick: pick["position"])
    assert [pick["grade"] for pick in picks] == ["1", "1-1", "1-2"]
    for pick, shoot in zip(picks, THREE, strict=True):
        assert pick["axis"] == pytest.approx(shoot.axis, abs=0.01)
        assert 0.9 < pick["score"] < 1
        assert 1e-8 < np.trace(np.reshape(pick["covariance"], (3, 3))) < 1e-4


def test_every_topic_describes_the_same_frame(rig):
    heard = {}
    kinds = {"picking_poses": PoseArray, "detections": Detection2DArray}
    for name, kind in (kinds | {"markers": MarkerArray, "annotated": Image}).items():
        rig.node.create_subscription(kind, f"tea/{name}", heard.setdefault(name, []).append, 100)
    rig.start(target_frame="world")
    rig.until(lambda: all(heard.values()), rig.send)
    points = rig.picks()

    def of_that_frame(name, head=lambda message: message):
        same = (m for m in heard[name] if stamp_of(head(m)) == stamp_of(points))
        return next(same, None)

    poses = rig.until(lambda: of_that_frame("picking_poses")).poses
    assert poses == [detection.results[0].pose.pose for detection in points.detections]
    boxes = rig.until(lambda: of_that_frame("detections"))
    assert boxes.header.frame_id == OPTICAL
    assert [d.results[0].hypothesis.class_id for d in boxes.detections] == ["1", "1-1", "1-2"]
    markers = rig.until(lambda: of_that_frame("markers", lambda m: m.markers[0])).markers
    assert {"cut", "axis", "uncertainty", "order"} <= {marker.ns for marker in markers}
    assert next(m for m in markers if m.ns == "cut").points == [pose.position for pose in poses]
    assert rig.until(lambda: of_that_frame("annotated")).width == 640
    report = values(rig.says("3 picks", rig.send))
    assert {"output, Hz", "skew, ms", "delay, ms", "missed: color/image"} <= report.keys()


def test_stopped_input_gives_an_empty_list_and_its_cause(rig, intake):
    rig.start(intake=intake, target_frame="world")
    before = rig.picks()
    rig.picks(0, each=lambda: None)
    rig.says("no images arrive")
    assert set(ids(rig.picks())) == set(ids(before))


PATIENT = {"target_frame": "world", "source_timeout": 60.0, "transform_timeout": 5.0}
"""A list that the node withdraws has the time of its own clock, not that of these scenes."""


class Arm:
    """Hears the example planner's commands, and answers when it is told to."""

    def __init__(self, rig, log, *words):
        self.cuts, self.views, self._rig = [], [], rig
        for name, hear in ("cut", self.cuts.append), ("view", self._look):
            rig.node.create_subscription(PoseStamped, f"arm/{name}", hear, 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._done = rig.node.create_publisher(PoseStamped, "arm/done", latched)
        self.rest()
        with log.open("w") as stderr:
            words = "--ros-args", "-r", f"__ns:={rig.namespace}", *words
            rig.spawn(sys.executable, ROOT / "examples" / "planner.py", *words, stderr=stderr)

    def rest(self):
        frame = view(index=self._rig.index)
        self._home = pose_stamped(header(frame.stamp_ns, "world"), frame.target.pose)
        self._done.publish(self._home)

    def _look(self, wanted):
        """Its camera is stuck at home."""
        if wanted.pose != self._home.pose:
            self.views.append(wanted)
        self.rest()


def test_the_example_planner_goes_through_a_blind_approach_to_the_next_pick(rig, tmp_path):
    rig.start(**PATIENT)
    before = rig.picks()
    first, *others = ids(before)
    reported = []
    rig.node.create_subscription(String, "tea/picked", lambda m: reported.append(m.data), 10)
    arm = Arm(rig, tmp_path / "planner.log", "-p", "max_age:=1.0e+10")
    point = rig.until(lambda: arm.cuts, rig.send)[0].pose.position
    assert [point.x, point.y, point.z] == pytest.approx(positions(before)[0], abs=1e-4)

    rig.picks(0, lambda: rig.send(rig.next_messages(change=blind)))
    assert (len(arm.cuts), arm.views, reported) == (1, [], [])
    arm.rest()
    left = [s for s in THREE if np.linalg.norm(s.cut - positions(before)[0]) > 0.01]
    after = rig.picks(2, lambda: rig.send(rig.next_messages(left)))
    assert set(ids(after)) == set(others)
    assert_cuts(positions(after), left)
    rig.until(lambda: len(arm.cuts) == 2, lambda: rig.send(rig.next_messages(left)))
    arm.rest()
    rig.until(lambda: len(reported) == 2)
    assert reported[0] == first and reported[1] in others


def test_the_example_planner_gets_another_view_for_one_that_its_arm_cannot_reach(rig, tmp_path):
    rig.start(**PATIENT, min_good_cut=1.0, max_looks=10)
    crowd = [Shoot((x, 0, 0)) for x in np.linspace(-0.08, 0.08, 9)]
    arm = Arm(rig, tmp_path / "planner.log", "-p", "max_age:=1.0e+10")
    rig.until(lambda: len(arm.views) > 1, lambda: rig.send(rig.next_messages(crowd)))
    first, second = (np.array([p.x, p.y, p.z]) for p in (v.pose.position for v in arm.views[:2]))
    assert np.linalg.norm(first - second) > 0.03 and np.linalg.norm(second) < 0.29
    assert arm.views[0].header.frame_id == "world" and not arm.cuts


def test_the_example_planner_ignores_an_old_list(rig, tmp_path):
    rig.start(**PATIENT)
    arm = Arm(rig, log := tmp_path / "planner.log")
    rig.until(lambda: "ignoring a list" in log.read_text(), rig.send)
    assert not arm.cuts


def test_failed_defers_a_pick_and_reset_renames_all(rig):
    rig.start(target_frame="world", retry_delay=3600)
    first, *others = ids(rig.picks())
    rig.tell("failed", "no such id")
    rig.tell("failed", first)
    assert ids(rig.picks(2)) == others
    assert rig.call(Trigger, "tea/reset").success
    assert not set(ids(rig.picks())) & {first, *others}


def test_lifecycle_transitions_work_repeatedly(rig):
    rig.start(target_frame="world", autostart=False)
    rig.says("not active")
    for _ in range(2):
        assert rig.change("CONFIGURE")
        for _ in range(2):
            assert rig.change("ACTIVATE")
            assert_cuts(positions(rig.picks()))
            assert rig.change("DEACTIVATE")
            rig.until(lambda: not rig.node.lists[-1].detections)
        assert rig.change("CLEANUP")


def test_parameters_change_live_and_bad_ones_are_refused_with_the_reason(rig):
    def set_parameter(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return rig.call(
            SetParameters, "picking_node/set_parameters", parameters=parameters
        ).results[0]

    rig.start(target_frame="world")
    rig.picks()
    assert set_parameter("pick_standard", "1-1").successful
    assert [pick["grade"] for pick in record_of(rig.picks(2))["picks"]] == ["1-1", "1-1"]
    for name, value, reason in [
        ("pick_standard", "1-4", "must be one of"),
        ("cut_offset", 3.0, "0.05"),
        ("target_frame", "odom", "start-up"),
        ("cut_ofset", 0.004, "cut_ofset"),
    ]:
        answer = set_parameter(name, value)
        assert not answer.successful and reason in answer.reason
    described = rig.call(
        DescribeParameters, "picking_node/describe_parameters", names=["max_depth"]
    )
    assert described.descriptors[0].floating_point_range[0].to_value == 10


@pytest.mark.parametrize(
    ("parameters", "words"),
    [({"target_fram": "odom"}, "did you mean 'target_frame'"), ({"model": "best.pt"}, "Pickled")],
)
def test_a_bad_start_says_why_and_exits(rig, parameters, words):
    node = rig.start("tea_perception.ros.picking_node", subprocess.PIPE, **parameters)
    said = node.stderr.read()
    assert node.wait() == 1
    assert words in said and "Traceback" not in said


CLASH = ("-r", "color/image:=clash", "-r", "color/camera_info:=clash")


def test_a_failed_activation_says_why_and_exits(rig):
    node = rig.start("support.exact_node", subprocess.PIPE, *CLASH)
    said = node.communicate(timeout=PATIENCE_S)[1]
    assert node.returncode == 1
    assert f"color/camera_info cannot subscribe to {rig.namespace}/clash" in said
    assert "Traceback" not in said


def test_a_managed_node_that_fails_to_activate_listens_to_nothing(rig):
    rig.start("support.exact_node", None, *CLASH, autostart=False)
    assert rig.change("CONFIGURE")
    assert not rig.change("ACTIVATE")
    rig.says("cannot subscribe")
    assert not rig.node.get_subscriber_names_and_types_by_node("picking_node", rig.namespace)


def test_overrides_beat_every_section_of_a_parameter_file(rig, tmp_path):
    keys = ("/**", f"{rig.namespace}/picking_node", f"{rig.namespace}/**")
    section = "{ros__parameters: {pick_standard: '1-3', target_frame: odom, autostart: false}}"
    (tmp_path / "own.yaml").write_text("".join(f"{key}: {section}\n" for key in keys))
    words = ("--params-file", tmp_path / "own.yaml", "--", "--overrides", '{"pick_standard": "1"}')
    rig.start("tea_perception.ros.picking_node", None, *words)
    assert rig.parameters("pick_standard", "target_frame") == ["1", "odom"]


@pytest.mark.parametrize("name", ["image_raw", "image_rect_raw"])
def test_a_d405s_colour_is_found_under_either_of_its_names(rig, name):
    def send():
        messages = rig.next_messages()
        messages[f"d405/color/{name}"] = messages.pop("color/image")
        rig.send(messages)

    words = ("-r", "color/image:=d405/color/image_raw")
    rig.start("support.exact_node", None, *words, target_frame="world")
    assert_cuts(positions(rig.picks(each=send)))


def test_two_cameras_in_two_namespaces_do_not_mix(rig):
    other = Rig()
    try:
        rig.start()
        other.start()
        one = other.picks(1, lambda: other.send(other.next_messages(THREE[:1], placed=False)))
        three = rig.picks(3, lambda: rig.send(rig.next_messages(placed=False)))
    finally:
        other.close()
    assert one.header.frame_id == OPTICAL
    assert_cuts(view().target.pose.apply(np.array(positions(three))))
    assert not set(ids(one)) & set(ids(three))


def test_ctrl_c_withdraws_the_picks_and_exits_cleanly(rig):
    node = rig.start(stderr=subprocess.PIPE, target_frame="world", source_timeout=60)
    rig.picks()
    node.send_signal(signal.SIGINT)
    rig.until(lambda: not rig.node.lists[-1].detections)
    assert "Traceback" not in node.stderr.read()
    assert node.wait() == 0
