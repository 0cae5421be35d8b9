"""Bags as they come. Each case must give the true cuts, or say what is wrong."""

import sys
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType, IndexType

from support.commands import python
from support.recordings import (
    COLOUR,
    DEPTH,
    INFO,
    WORLD,
    changed,
    last_cuts,
    records,
    restamped,
    write_mcap,
    write_ros1,
    write_sqlite,
)
from support.scenes import CAMERA, OPTICAL, assert_cuts, pipeline, view
from tea_perception import Camera, InputError, Pipeline, Pose, Settings, open_source
from tea_perception.sources.bag_writer import write_bag, write_messages
from tea_perception.streams import encoding

WRITERS = {"mcap": write_messages, "db3": write_sqlite, "bag": write_ros1}


@pytest.fixture
def bag(tmp_path):
    def write(all_records):
        write_messages(tmp_path / "录像 1", all_records)
        return tmp_path / "录像 1"

    return write


def storage_of(folder, kind):
    path = folder / ("pass.bag" if kind == "bag" else "pass")
    WRITERS[kind](path, records())
    return path, (path if kind == "bag" else next(path.glob(f"*.{kind}")))


@pytest.mark.parametrize("kind", WRITERS)
def test_every_container_gives_the_true_cuts_as_a_folder_or_a_bare_file(tmp_path, kind):
    for source in storage_of(tmp_path, kind):
        assert len(list(open_source(source))) == 4
        assert_cuts(last_cuts(source), within=0.0005)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_bag_cut_by_power_loss_gives_what_is_whole_and_says_so(tmp_path, kind, caplog):
    path, file = storage_of(tmp_path, kind)
    file.write_bytes(file.read_bytes()[: int(0.8 * file.stat().st_size)])
    if path.is_dir():
        (path / "metadata.yaml").unlink()
    assert 1 <= len(list(open_source(path))) < 4
    assert_cuts(last_cuts(path))
    assert "cut short" in caplog.text


@pytest.mark.parametrize("ros1", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"index_types": IndexType.CHUNK, "compression": CompressionType.LZ4},
        {"index_types": IndexType.NONE},
        {"use_chunking": False},
        {"repeat_channels": False, "repeat_schemas": False},
        {"use_chunking": False, "use_statistics": False, "use_summary_offsets": False}
        | {"repeat_channels": False, "repeat_schemas": False},
    ],
    ids=["indexed", "no message index", "no index", "no chunks", "no channel list", "no summary"],
)
def test_an_mcap_of_another_tool_is_read_and_not_called_damaged(tmp_path, caplog, ros1, options):
    path = write_mcap(tmp_path / "take.mcap", records(), ros1, **options)
    assert len(list(open_source(path, WORLD))) == 4
    assert_cuts(last_cuts(path), within=0.0005)
    assert not caplog.text


def test_an_mcap_without_ros_messages_names_its_encoding(tmp_path):
    with pytest.raises(InputError, match=r"/notes \(json, not ROS\)"):
        last_cuts(write_mcap(tmp_path / "take.mcap", []))


@settings(max_examples=15)
@given(st.sampled_from(sorted(WRITERS)), st.floats(0, 1))
def test_a_bag_cut_anywhere_never_gives_a_wrong_cut(tmp_path_factory, kind, share):
    _, file = storage_of(tmp_path_factory.mktemp("cut"), kind)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with suppress(InputError):
        assert_cuts(last_cuts(file))


def test_float_depth_with_nan_and_infinities_gives_the_same_cuts(bag):
    frame = view()
    canopy = frame.depth_m == frame.depth_m.max()
    # Holes only: where all depth beyond the shoots is unknown, no approach counts as free.
    canopy &= np.random.default_rng(0).random(canopy.shape) < 0.2
    frame.depth_m[canopy] = np.resize([np.nan, np.inf, -np.inf], canopy.sum())
    assert_cuts(last_cuts(bag(records([frame], float_depth=True))), within=0.0005)


@pytest.mark.parametrize("lens", [CAMERA, Camera(424, 240, 290.0, 290.0, 210.0, 121.0)])
def test_unaligned_depth_is_registered_even_at_equal_resolution(bag, lens):
    frame, offset = view(), np.array([0.015, 0, 0])
    head = encoding.header(frame.stamp_ns, "depth_optical")
    depth = encoding.image(head, view(x=offset[0], camera=lens).depth_m, "32FC1")
    link = encoding.transforms(0, OPTICAL, "depth_optical", Pose(np.eye(3), offset))
    extra = [
        ("/camera/depth/camera_info", 1, encoding.camera_info(head, lens)),
        ("/tf_static", 1, link),
    ]
    path = bag(extra + changed(records([frame]), DEPTH, lambda _: depth))
    assert_cuts(last_cuts(path))
    assert next(open_source(path)).depth_focal_px == lens.fx


def test_gazebos_x_forward_frame_is_used_only_once_its_axes_are_named(bag):
    all_records = records()
    for topic in COLOUR, DEPTH, INFO:
        all_records = changed(all_records, topic, lambda m: restamped(m, frame_id="camera_link"))
    path = bag(all_records)
    with pytest.raises(InputError, match="camera_axes"):
        last_cuts(path)
    assert_cuts(last_cuts(path, replace(WORLD, camera_axes="body")))


@pytest.mark.parametrize(
    ("topic", "change", "words"),
    [
        (DEPTH, lambda m: restamped(m, frame_id="depth_optical"), "depth/camera_info"),
        (DEPTH, lambda m: restamped(m, 33_000_000), "33 ms apart"),
        (DEPTH, lambda m: restamped(m, 1_700_000_000 * 10**9), "use_sim_time"),
        (INFO, lambda m: replace(m, width=700), "640×360.*700×360"),
        ("/tf_static", lambda m: replace(m, transforms=[]), f"'{OPTICAL}' to 'world'"),
        (
            "/tf",
            lambda m: replace(m, transforms=[restamped(m.transforms[0], 1_700_000_000 * 10**9)]),
            "use_sim_time",
        ),
    ],
)
def test_a_bag_with_no_usable_frame_names_the_cause(bag, topic, change, words):
    with pytest.raises(InputError, match=words):
        last_cuts(bag(changed(records(), topic, change)))


def test_colour_is_never_paired_with_a_neighbours_depth(bag, caplog):
    lost = view(index=1).stamp_ns
    path = bag([r for r in records() if (r[0], r[1]) != (DEPTH, lost)])
    assert lost not in [frame.stamp_ns for frame in open_source(path)]
    assert "skipped 1 of 4" in caplog.text


def test_transforms_recorded_after_their_images_are_used(bag):
    delays = {"/tf": 35_000_000, "/tf_static": 10**9}
    late = sorted(((t, ns + delays.get(t, 0), m) for t, ns, m in records()), key=lambda r: r[1])
    path = bag(late)
    assert len(list(open_source(path, WORLD))) == 4
    assert_cuts(last_cuts(path))


def test_a_static_transform_that_changes_does_not_move_the_images_before_it(bag):
    before = records()
    _, changed_ns, mount = deepcopy([r for r in before if r[0] == "/tf_static"][2])
    mount.transforms[0].transform.translation.y += 0.02
    once = [r for index, r in enumerate(before) if r[0] != "/tf_static" or index == 0]
    path = bag(sorted([*once, ("/tf_static", changed_ns - 1, mount)], key=lambda r: r[1]))
    places = [frame.target.pose.translation for frame in open_source(path, WORLD)]
    true = [view(index=index, x=0.004 * index).target.pose.translation for index in range(4)]
    moved_m = np.linalg.norm(np.subtract(places, true), axis=1)
    np.testing.assert_allclose(moved_m, [0, 0, 0.02, 0.02], atol=1e-9)


@pytest.mark.parametrize(("step_m", "placed"), [(0.004, 2), (0.0, 10)])
def test_a_stall_of_the_transforms_is_bridged_only_for_a_camera_that_stood(bag, step_m, placed):
    frames = [view(index=index, x=step_m * index) for index in range(10)]
    ends = frames[0].stamp_ns, frames[-1].stamp_ns
    stalled = [(t, ns, m) for t, ns, m in records(frames) if t != "/tf" or ns in ends]
    assert len(list(open_source(bag(stalled), WORLD))) == placed


def test_a_recorded_simulator_reset_gives_new_ids(bag):
    before = records([view(index=100 + index, x=0.004 * index) for index in range(4)])
    twice = before + [(topic, ns + 20 * 10**9, message) for topic, ns, message in records()]
    pipe = pipeline()
    ids = [{p.id for p in pipe.process(frame).picks} for frame in open_source(bag(twice), WORLD)]
    assert len(ids[3]) == len(ids[-1]) == 3
    assert not ids[3] & ids[-1]


@pytest.mark.parametrize("colour", ["image_raw", "image_rect_raw"])
def test_realsense_ros_topics_are_found_and_never_rescaled(bag, colour):
    names = {
        COLOUR: f"/camera/camera/color/{colour}",
        DEPTH: "/camera/camera/aligned_depth_to_color/image_raw",
        INFO: "/camera/camera/color/camera_info",
    }
    renamed = [(names.get(topic, topic), ns, message) for topic, ns, message in records()]
    others = "/camera/camera/infra1/image_rect_raw", "/camera/camera/depth/image_rect_raw"
    assert_cuts(last_cuts(bag(renamed + [(topic, *renamed[-1][1:]) for topic in others])))


def test_several_cameras_are_listed_and_one_topic_settles_it(bag):
    right = [(t.replace("/camera", "/right", 1), ns, m) for t, ns, m in records() if "tf" not in t]
    path = bag(records() + right)
    with pytest.raises(InputError, match=r"--color-topic.*/right/color/image"):
        last_cuts(path)
    assert_cuts(last_cuts(path, color_topic="/right/color/image"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_bag_ten_times_as_long_needs_no_more_memory(tmp_path):
    code = """
import re, sys, tea_perception
assert sum(1 for _ in tea_perception.open_source(sys.argv[1])) == int(sys.argv[2])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    peaks = []
    for count in 20, 200:
        write_bag(tmp_path / str(count), (view(index=index) for index in range(count)))
        peaks.append(int(python(code, tmp_path / str(count), count)))
    assert peaks[1] < 1.1 * peaks[0]


def test_the_real_office_recording_gives_its_frame_and_no_picks(real_data, detector):
    (frame,) = open_source(real_data / "realsense" / "d435_office.bag", Settings())
    assert 0.5 < np.median(frame.depth_m[frame.depth_m > 0]) < 5
    assert not Pipeline(tracked=False, detect=detector).process(frame).picks
