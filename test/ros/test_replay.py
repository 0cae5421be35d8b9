"""The player and the picking node together, with exact detections."""

import signal

import pytest
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from support.recordings import DEPTH, WORLD, records, write_folder
from support.rig import PATIENCE_S, assert_same_picks, values
from support.scenes import PERIOD_NS, START_NS, pipeline, view
from tea_perception import open_source
from tea_perception.output.records import pick_record
from tea_perception.ros.common.diagnostics import ERROR, OK
from tea_perception.sources.bag_writer import write_messages
from tea_perception.streams.messages import stamp_of

PLAYER = "tea_perception.ros.replay_node"


@pytest.fixture
def bag(tmp_path):
    """Its transforms are logged after their images, and one frame has no depth."""
    frames = [view(index=index, x=0.002 * index) for index in range(20)]
    logged = [
        (topic, ns + (250_000_000 if topic == "/tf" else 0), message)
        for topic, ns, message in records(frames)
        if not (topic.startswith(DEPTH) and ns == frames[7].stamp_ns)
        if topic != "/tf_static" or ns == START_NS
    ]
    write_messages(tmp_path / "bag", sorted(logged, key=lambda record: record[1]))
    return tmp_path / "bag"


def play(rig, source, **parameters):
    return rig.start(PLAYER, source=str(source), **parameters)


def test_lockstep_loses_no_frame_to_a_node_that_stalls(rig, bag, intake):
    offline = pipeline()
    wanted = [pick_record(offline.process(frame)) for frame in open_source(bag, WORLD)]
    node = rig.start(target_frame="world", intake=intake, source_timeout=0.2, autostart=False)
    player = play(rig, bag, lockstep=True, rate=4.0)
    rig.activate()
    rig.until(lambda: any(message.detections for message in rig.node.lists))
    node.send_signal(signal.SIGSTOP)
    rig.spin(1.0)
    node.send_signal(signal.SIGCONT)
    rig.says("the recording has ended")
    assert len(wanted) == 19
    assert_same_picks(rig.node.lists, wanted)
    assert player.wait(PATIENCE_S) == 0


def test_lockstep_waits_for_the_node_and_not_for_a_viewer(rig, tmp_path):
    seen = []
    for topic in "color/image", "depth/image":
        rig.node.create_subscription(Image, topic, seen.append, 10)
    play(rig, write_folder(tmp_path, [view(placed=False)]), lockstep=True, repeat=5)
    rig.until(lambda: rig.node.count_publishers(f"{rig.namespace}/depth/image"))
    rig.spin(1.0)
    assert not seen
    rig.start(autostart=False)
    rig.activate()
    rig.says("the recording has ended")
    rig.until(lambda: not rig.node.lists[-1].detections)
    stamps = [stamp_of(message) for message in rig.node.lists if message.detections]
    assert len(stamps) == 3
    assert stamps[2] - stamps[0] == pytest.approx(2e9 / 30, abs=1)


def test_a_replay_keeps_the_time_and_ends_without_blame(rig, bag):
    ticks = []
    rig.node.create_subscription(Clock, "/clock", ticks.append, qos_profile_sensor_data)
    rig.start(target_frame="world", use_sim_time=True, transform_timeout=5.0)
    rig.until(lambda: rig.statuses)
    play(rig, bag, rate=0.2)
    assert abs(float(values(rig.says("3 picks"))["delay, ms"])) <= 20 * PERIOD_NS / 1e6
    assert rig.says("the recording has ended").level == OK
    rig.node.statuses.clear()
    rig.until(lambda: len(rig.statuses) >= 2)
    assert {status.message for status in rig.statuses} == {"the recording has ended"}
    assert not rig.node.lists[-1].detections
    assert ticks[-1].clock.sec == (START_NS + 20 * PERIOD_NS) // 10**9
    # A camera that comes afterwards is watched again.
    rig.picks()
    rig.says("no images arrive")


def test_a_recording_of_no_use_ends_with_the_cause(rig, bag):
    rig.start(target_frame="odom")
    play(rig, bag, lockstep=True, rate=100.0)
    status = rig.says("gave no usable frame")
    assert status.level == ERROR and "odom" in status.message


def test_picks_do_not_outlast_a_player_that_stops_in_lockstep(rig, bag):
    rig.start(target_frame="world")
    player = play(rig, bag, lockstep=True, repeat=0)
    rig.says("3 picks")
    player.send_signal(signal.SIGINT)
    rig.says("nothing publishes")
    rig.until(lambda: not rig.node.lists[-1].detections)
