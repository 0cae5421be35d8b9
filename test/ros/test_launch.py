"""The launch files, from a colcon install. They need a full ROS 2."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from ament_index_python.packages import get_packages_with_prefixes
from vision_msgs.msg import Detection2DArray

from support.commands import json_lines, run
from support.rig import PATIENCE_S, ROOT, assert_same_picks, positions, values
from tea_perception import Pipeline
from tea_perception.simulation.gazebo import find_gazebo
from tea_perception.sources.opening import BUNDLED

for name in "launch_ros", "ros2launch", "message_filters", "cv_bridge", "tf2_ros":
    pytest.importorskip(name, reason=f"launch files need a full ROS 2, for {name}")


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    shutil.copytree(
        ROOT, workspace / "src", ignore=shutil.ignore_patterns(".*", "runs", "*.egg-info")
    )
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=workspace, check=True)
    return workspace / "install"


@pytest.fixture
def launch(rig, install):
    def start(file, *arguments, stdout=None):
        """`file` is the name of one of ours, or the path of another."""
        where = ["tea_perception", file] if isinstance(file, str) else [str(file)]
        words = ["ros2", "launch", *where, f"namespace:={rig.namespace}", *arguments]
        script = f"source {install}/setup.bash && exec {shlex.join(words)}"
        environment = os.environ | {
            "GZ_PARTITION": rig.namespace[1:],
            "ROS_HOME": str(install.parent),
        }
        return rig.spawn("bash", "-c", script, cwd=install, env=environment, stdout=stdout)

    return start


def test_picking_with_the_stock_intake_gives_the_offline_picks(rig, launch, row_frame, tmp_path):
    def send():
        rig.send(rig.next_messages(change=lambda new: replace(row_frame, stamp_ns=new.stamp_ns)))
        rig.spin(0.1)

    wanted = sorted(
        pick.position.tolist() for pick in Pipeline(tracked=False).process(row_frame).picks
    )
    (tmp_path / "old.yaml").write_text("/**:\n  ros__parameters: {max_delay: 0.0}")
    launch("picking.launch.py", f"params:={tmp_path}/old.yaml")
    np.testing.assert_allclose(sorted(positions(rig.picks(len(wanted), send))), wanted, atol=1e-5)
    assert not rig.node.count_publishers(f"{rig.namespace}/tea/diseases")


def test_the_signal_of_docker_stop_empties_the_list_and_ends_the_nodes(
    rig, launch, row_frame, tmp_path
):
    def send():
        rig.send(rig.next_messages(change=lambda new: replace(row_frame, stamp_ns=new.stamp_ns)))

    (name,) = re.findall(r"^STOPSIGNAL (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    (tmp_path / "old.yaml").write_text(
        "/**: {ros__parameters: {max_delay: 0.0, source_timeout: 60.0}}"
    )
    process = launch("picking.launch.py", f"params:={tmp_path}/old.yaml")
    rig.until(lambda: rig.node.lists and rig.node.lists[-1].detections, send)
    process.send_signal(signal.Signals[name])
    rig.until(lambda: not rig.node.lists[-1].detections)
    assert process.wait(60) == 0


def test_a_health_model_starts_its_node_on_the_same_camera(rig, launch, leaf_classifier):
    def send():
        rig.camera.publish("own/image", rig.next_messages()["color/image"])

    lists = []
    rig.node.create_subscription(Detection2DArray, "tea/diseases", lists.append, 10)
    launch(
        "picking.launch.py",
        "color:=own/image",
        f"health_model:={leaf_classifier}",
        "health_rate:=5",
    )
    rig.until(lambda: lists, send)
    assert len(lists[0].detections) == 1


def test_picking_outlives_a_health_node_that_cannot_start(rig, launch):
    process = launch("picking.launch.py", "health_model:=missing.onnx")
    rig.says("nothing publishes")
    rig.spin(3)
    rig.says("nothing publishes")
    assert process.poll() is None


def test_an_argument_beats_a_parameter_file_that_names_the_node(rig, launch, tmp_path):
    dumped = "{pick_standard: '1-3', target_frame: odom, use_sim_time: false}"
    (tmp_path / "dump.yaml").write_text(
        f"{rig.namespace}/picking_node:\n  ros__parameters: {dumped}"
    )
    launch(
        "picking.launch.py",
        f"params:={tmp_path}/dump.yaml",
        "pick_standard:=1",
        "use_sim_time:=true",
    )
    assert rig.parameters("pick_standard", "target_frame", "use_sim_time") == ["1", "odom", True]


ROBOT_LAUNCH_FILE = """
<launch>
  <include file="$(find-pkg-share tea_perception)/launch/realsense.launch.py">
    <arg name="attach" value="/camera"/>
    <arg name="pick_standard" value="1-1"/>
  </include>
  <arg name="model" default="own.urdf"/>
  <arg name="use_sim_time" default="true"/>
  <arg name="preset" default="own"/>
  <log message="the robot has $(var model) $(var use_sim_time) $(var preset)"/>
</launch>
"""


@pytest.mark.parametrize("model", ["", "robot.urdf", "waffle"])
def test_an_including_file_keeps_its_own_arguments(rig, launch, tmp_path, model):
    (tmp_path / "robot.launch.xml").write_text(ROBOT_LAUNCH_FILE)
    given = [f"model:={model}"] if model else []
    process = launch(tmp_path / "robot.launch.xml", *given, stdout=subprocess.PIPE)
    assert rig.parameters("model", "pick_standard") == ["", "1-1"]
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=PATIENCE_S)[0]
    assert f"the robot has {model or 'own.urdf'} true own" in said
    assert ("is not used for picking" in said) == bool(model)


def test_a_model_that_cannot_be_used_is_never_replaced_by_the_shipped_one(launch):
    process = launch("picking.launch.py", "model:=best.pt", stdout=subprocess.PIPE)
    assert "Pickled" in process.communicate(timeout=PATIENCE_S)[0]


def test_replay_in_lockstep_gives_the_picks_of_pick_and_ends_quietly(rig, launch, tmp_path):
    run("pick", BUNDLED, "--target-frame", "world", "--json", tmp_path / "picks.json")
    arguments = (f"bag:={BUNDLED}", "target_frame:=world", "lockstep:=true", "rate:=100")
    (tmp_path / "held.yaml").write_text("/**: {ros__parameters: {autostart: false}}")
    process = launch(
        "replay.launch.py", *arguments, f"params:={tmp_path}/held.yaml", stdout=subprocess.PIPE
    )
    rig.activate()
    rig.until(lambda: process.poll() is not None)
    assert_same_picks(rig.node.lists, json_lines(tmp_path / "picks.json"))
    said = process.stdout.read()
    assert "driver" not in said and "ERROR" not in said
    delays = [float(values(s)["delay, ms"]) for s in rig.statuses if "delay, ms" in values(s)]
    assert delays and np.abs(delays).max() < 10_000


def test_the_example_planner_cuts_the_row_that_harvest_starts(rig, launch, tmp_path):
    pytest.importorskip("embreex")
    (tmp_path / "bold.yaml").write_text("/**: {ros__parameters: {min_good_cut: 0.1}}")
    arguments = "seed:=200", "frames:=3", f"out:={tmp_path}", f"params:={tmp_path}/bold.yaml"
    process = launch("harvest.launch.py", *arguments, "intake:=builtin", stdout=subprocess.PIPE)
    words = "-r", f"__ns:={rig.namespace}", "-r", "/clock:=clock", "-p", "use_sim_time:=true"
    rig.spawn(sys.executable, ROOT / "examples" / "planner.py", "--ros-args", *words)
    rig.says("simulated: good cuts")
    rig.until(lambda: any("% of" in values(s).get("good cuts", "") for s in rig.statuses))
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=PATIENCE_S)[0]
    assert process.returncode == 0 and "Good cuts" in said and "ERROR" not in said
    assert json_lines(tmp_path / "cuts.jsonl")[0]["picks"]


def test_realsense_plays_an_sdk_recording_into_the_node(rig, launch, real_data):
    launch("realsense.launch.py", f"recording:={real_data}/realsense/d435_office.bag")
    rig.says("no picks")


@pytest.mark.parametrize(("preset", "baseline_m"), [("d405", 0.018), ("d435", 0.05)])
def test_realsense_attaches_to_the_topics_of_realsense_ros(rig, launch, preset, baseline_m):
    launch("realsense.launch.py", "attach:=/camera/camera", f"preset:={preset}")
    assert rig.parameters("depth_noise", "stereo_baseline") == [0, baseline_m]
    for topic in (
        "color/image_raw",
        "color/camera_info",
        "depth/image_rect_raw",
        "depth/camera_info",
    ):
        rig.until(lambda topic=topic: rig.node.count_subscribers(f"/camera/camera/{topic}"))


@pytest.mark.skipif(not find_gazebo(), reason="Gazebo is not installed")
@pytest.mark.parametrize(("cameras", "last"), [(1, "camera"), (2, "camera2")])
def test_gazebo_starts_the_world_and_the_node(rig, launch, cameras, last):
    process = launch("gazebo.launch.py", "bridge:=false", f"cameras:={cameras}")
    rig.says(f"/{last}/depth_image")
    rig.until(lambda: "gazebo_node" in rig.node.get_node_names())
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0


@pytest.mark.skipif("ros_gz_bridge" in get_packages_with_prefixes(), reason="it is installed")
def test_gazebo_without_its_bridge_says_what_to_install(launch):
    process = launch("gazebo.launch.py", stdout=subprocess.PIPE)
    assert "ros_gz_bridge is not installed" in process.communicate(timeout=PATIENCE_S)[0]
