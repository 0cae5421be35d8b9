"""Faults that only a live graph has. Both intakes must meet the same contract."""

import array
import importlib.util
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import pytest
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from support.rig import ids, positions, values
from support.scenes import OPTICAL, assert_cuts, view
from tea_perception.ros.common.conversion import from_rosbags, header
from tea_perception.ros.common.diagnostics import ERROR
from tea_perception.streams.encoding import messages_of
from tea_perception.streams.messages import stamp_of


def test_silence_lists_the_image_topics_that_exist(rig):
    rig.node.create_publisher(Image, "camera/camera/color/image_rect_raw", 1)
    rig.start()
    status = rig.says("camera/camera/color/image_rect_raw")
    assert f"nothing publishes {rig.namespace}/color/image" in status.message


@pytest.mark.parametrize("best_effort", [False, True])
def test_either_kind_of_publisher_is_matched_in_kind(rig, best_effort):
    names = "color/image", "depth/image"
    qos = qos_profile_sensor_data if best_effort else 5
    publishers = {name: rig.node.create_publisher(Image, name, qos) for name in names}

    def send():
        for name, message in rig.next_messages().items():
            publishers[name].publish(message) if name in names else rig.send({name: message})

    rig.start(target_frame="world")
    assert_cuts(positions(rig.picks(each=send)))
    topic = rig.node.resolve_topic_name("color/image")
    (reader,) = rig.until(lambda: rig.node.get_subscriptions_info_by_topic(topic))
    assert reader.qos_profile.reliability == publishers[names[0]].qos_profile.reliability


def test_lost_frames_are_counted(rig):
    rig.start(target_frame="world")
    rig.picks()
    rig.index += 20
    rig.picks()
    assert int(values(rig.says("picks", rig.send))["missed: color/image"]) >= 20


def test_compressed_depth_is_found_under_its_topic(rig, intake):
    def send():
        messages = rig.next_messages()
        packed = dict(messages_of(view(index=rig.index), compressed=True))
        messages["depth/image"] = from_rosbags(packed["depth/image"])
        rig.send(messages)

    rig.start(intake=intake, target_frame="world")
    assert_cuts(positions(rig.picks(each=send)))


def test_each_fault_empties_the_list_names_itself_and_passes(rig, intake):
    def shifted(messages, ns):
        messages["depth/image"].header = header(stamp_of(messages["depth/image"]) + ns, OPTICAL)

    def cut_short(messages):
        messages["color/image"].data = array.array("B", bytes(100))

    def other_frame(messages):
        messages["depth/image"].header.frame_id = "camera_depth_optical_frame"

    faults = {
        "stamps never meet": lambda messages: shifted(messages, 33_000_000),
        "use_sim_time": lambda messages: shifted(messages, 1_700_000_000 * 10**9),
        "cut short": cut_short,
        "align_depth.enable:=true": other_frame,
        "not calibrated": lambda messages: messages["color/camera_info"].k.fill(0),
        "transform": lambda messages: messages.pop("/tf"),
    }
    rig.start(intake=intake, target_frame="world", source_timeout=0.5)
    for words, fault in faults.items():
        assert_cuts(positions(rig.picks()))

        def send(fault=fault):
            fault(messages := rig.next_messages())
            rig.send(messages)

        rig.says(words, send)
        rig.until(lambda: not rig.node.lists[-1].detections, send)
    assert_cuts(positions(rig.picks()))


def test_a_second_parent_of_the_camera_empties_the_list_and_is_named(rig, intake):
    def send():
        rig.send(messages := rig.next_messages())
        messages["/tf"].transforms[0].header.frame_id = "odom"
        rig.send({"/tf": messages["/tf"]})

    rig.start(intake=intake, target_frame="world")
    rig.picks()
    assert rig.says("'camera_link' has two parents", send).level == ERROR
    rig.until(lambda: not rig.node.lists[-1].detections, send)
    assert_cuts(positions(rig.picks()))


def test_a_late_transform_is_waited_for_and_never_replaced_by_the_latest(rig, intake):
    rig.start(intake=intake, target_frame="world", transform_timeout=5, source_timeout=30)
    rig.picks()
    messages = rig.next_messages(x=0.03)
    late, stamp = messages.pop("/tf"), stamp_of(messages["color/image"])

    def answers():
        return [message for message in rig.node.lists if stamp_of(message) == stamp]

    rig.send(messages)
    rig.spin(0.3)
    assert not answers()
    rig.send({"/tf": late})
    assert_cuts(positions(rig.until(answers)[0]))


def test_time_offset_places_late_images_by_the_transform_of_their_exposure(rig, intake):
    rig.start(intake=intake, target_frame="world", time_offset=-0.1, confirm_frames=1)

    def send_late():
        # The camera moves 5 mm a frame, and each image has the next frame's stamp.
        exposed_x = 0.005 * (10 - abs(rig.index % 20 - 10))
        messages = rig.next_messages(x=exposed_x)
        now = view(index=rig.index, x=0.005 * (10 - abs(rig.index % 20 - 10)))
        rig.send(messages | {"/tf": rig.messages(now)["/tf"]})

    assert_cuts(positions(rig.picks(each=send_late)))


def test_a_looping_bag_starts_afresh_with_new_ids(rig, intake):
    rig.index = 500
    rig.start(intake=intake, target_frame="world")
    before = rig.picks()
    rig.index = 0
    rig.until(lambda: 0 < stamp_of(rig.node.lists[-1]) < stamp_of(before), rig.send)
    after = rig.picks()
    assert_cuts(positions(after))
    assert not set(ids(before)) & set(ids(after))


def test_a_static_transform_sent_before_the_node_started_is_used(rig, intake):
    rig.send()

    def send():
        rig.send({k: v for k, v in rig.next_messages().items() if k != "/tf_static"})

    rig.start(intake=intake, target_frame="world")
    assert_cuts(positions(rig.picks(each=send)))


def test_without_a_working_cv_bridge_the_error_names_the_builtin_intake(ros):
    hide = (
        "import sys; sys.modules['cv_bridge'] = None; "
        if importlib.util.find_spec("cv_bridge")
        else ""
    )
    code = f"{hide}from tea_perception.ros.picking_node import main; raise SystemExit(main())"
    command = [sys.executable, "-c", code, "--ros-args", "-p", "intake:=stock"]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=60, env=os.environ, check=False
    )
    assert done.returncode == 1
    assert "cv_bridge" in done.stderr and "intake:=builtin" in done.stderr


def test_late_images_are_invalid_and_each_kind_names_its_remedy(rig):
    def send(late_s):
        stamp = time.time_ns() - round(late_s * 1e9)
        rig.send(rig.messages(replace(view(placed=False), stamp_ns=stamp)))

    node = rig.start(stderr=subprocess.PIPE, max_delay=3.0)
    for late_s, words in (3600, "use_sim_time"), (5, "s late"), (-60, "in the future"):
        rig.picks(each=lambda: send(0))
        assert rig.says(words, partial(send, late_s)).level == ERROR
        rig.until(lambda: not rig.node.lists[-1].detections, partial(send, late_s))
    node.send_signal(signal.SIGINT)
    assert node.stderr.read().count("target_frame is not set") == 1


def test_a_frozen_camera_is_named_in_the_diagnostics(rig, row_frame):
    def send():
        rig.send(rig.next_messages(change=frozen, x=0.02 * rig.index))

    def frozen(frame):
        return replace(row_frame, stamp_ns=frame.stamp_ns, target=frame.target)

    rig.start("tea_perception.ros.picking_node", target_frame="world", threads=1)
    status = rig.says("the camera is frozen", send)
    assert status.level == ERROR
    assert float(values(status)["motion residual, mm"]) > 20
    assert values(status)["set-up: shift along x (right)"] == "not observed"
    rig.until(lambda: rig.node.lists and not rig.node.lists[-1].detections, send)


def test_a_rectified_topic_is_read_with_the_projection_matrix(rig):
    def send():
        messages = rig.next_messages()
        messages["color/camera_info"].k[[0, 4]] *= 1.1
        messages["color/camera_info"].d = [-0.3, 0.1, 0.0, 0.0, 0.0]
        messages["image_rect"] = messages.pop("color/image")
        rig.send(messages)

    rig.start("support.exact_node", None, "-r", "color/image:=image_rect", target_frame="world")
    assert_cuts(positions(rig.picks(each=send)))
    assert values(rig.says("3 picks", send))["color/camera_info, read as"] == "P and R"
