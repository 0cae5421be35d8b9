"""`check-setup` against errors that were put into a bag."""

import re
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import ground
from support.commands import json_lines, refusal, run
from support.ground import matrix, oblique, rigid, straight, turning
from tea_perception import Pose, Settings, open_source
from tea_perception.setup_check.fitting import fit
from tea_perception.setup_check.hand_eye import TIME_OFFSET, HandEyeProblem
from tea_perception.setup_check.matching import Match
from tea_perception.setup_check.trajectory import Trajectory

SHIFT_M, TURN_DEGREES, LATE_S = (0.012, -0.009, 0.013), (3.0, -2.5, 3.1), 0.1
ERROR = rigid(SHIFT_M, TURN_DEGREES)


@pytest.fixture(scope="module")
def turns():
    return ground.images(turning, 30)


@pytest.fixture(scope="module")
def slide():
    return ground.images(straight, 12)


def check(bag, *flags):
    run("check-setup", bag, "--target-frame", "world", "--json", bag.parent / "out.json", *flags)
    (found,) = json_lines(bag.parent / "out.json")
    return found


def misses(found):
    turn = Rotation.from_quat(found["rotation"]).as_rotvec() - np.radians(TURN_DEGREES)
    return np.r_[np.subtract(found["translation"], SHIFT_M), turn, found["time_offset"] + LATE_S]


def test_the_errors_are_found_and_the_printed_lines_mend_them(turns, tmp_path, capsys, monkeypatch):
    for extra in "tqdm", "matplotlib":
        monkeypatch.setitem(sys.modules, extra, None)
    found = check(ground.write(tmp_path / "bag", turning, turns, ERROR, LATE_S, scale=1.03))
    miss = misses(found)
    assert np.linalg.norm(miss[:3]) < 0.0015 and np.linalg.norm(miss[3:6]) < np.radians(0.3)
    assert abs(miss[6]) < 0.005 and np.all(np.abs(miss) < 3 * np.array(found["sigma"]))
    assert found["depth_scale"] == pytest.approx(1.03, abs=0.003)
    assert found["residual_after"] < 0.001 and found["residual_before"] > 0.005

    said = capsys.readouterr().out
    flags = dict(re.findall(r"--([\w-]+) (\S+)", said))
    assert (flags["frame-id"], flags["child-frame-id"]) == ("flange", "camera_link")
    line = Pose.from_quaternion([flags[n] for n in "xyz"], [flags[f"q{n}"] for n in "xyzw"])
    inside = ground.COLOUR_IN_LINK @ ground.OPTICAL_IN_COLOUR
    np.testing.assert_allclose(matrix(line) @ inside, ground.MOUNT @ inside @ ERROR, atol=0.002)
    roll, pitch, yaw = np.degrees(np.array(re.search(r'rpy="(.*)"', said)[1].split(), float))
    urdf = rigid(degrees=(0, 0, yaw)) @ rigid(degrees=(0, pitch, 0)) @ rigid(degrees=(roll, 0, 0))
    np.testing.assert_allclose(urdf[:3, :3], line.rotation, atol=1e-5)
    assert float(re.search(r"time_offset: (\S+)", said)[1]) == pytest.approx(-LATE_S, abs=0.005)


def test_noisy_poses_widen_the_sigmas_to_hold_the_truth(turns, tmp_path):
    pytest.importorskip("matplotlib")
    bag = ground.write(tmp_path / "bag", turning, turns, ERROR, LATE_S, noise_m=0.002)
    (tmp_path / "params.yaml").write_text("time_offset: -0.04")
    found = check(bag, "--draw", tmp_path, "--params", tmp_path / "params.yaml")
    assert np.all(np.abs(misses(found)) < 3 * np.array(found["sigma"]))
    assert 0.001 < max(found["sigma"][:3]) < 0.02
    assert (tmp_path / "residuals.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("noise_m", [0, 0.001])
def test_a_straight_pass_says_what_it_cannot_see(slide, tmp_path, capsys, noise_m):
    found = check(ground.write(tmp_path / "bag", straight, slide, ERROR, LATE_S, noise_m=noise_m))
    assert [sigma is not None for sigma in found["sigma"]] == [0, 0, 0, 0, 1, 1, 0]
    assert np.all(np.abs(misses(found)[4:6]) < 3 * np.array(found["sigma"][4:6]))
    assert found["translation"] == [0, 0, 0] and found["time_offset"] == 0
    said = capsys.readouterr().out
    assert said.count("not observed\n") == 5 and "start, stop" in said
    assert "time_offset:" not in said


def test_travel_along_no_one_axis_is_corrected_as_far_as_it_shows(tmp_path):
    found = check(ground.write(tmp_path / "bag", oblique, ground.images(oblique, 8), ERROR))
    assert [sigma is not None for sigma in found["sigma"][3:6]] == [1, 0, 0]
    assert abs(misses(found)[3]) < np.radians(0.3)
    assert found["residual_after"] < found["residual_before"] / 10


def test_a_camera_that_stands_still_shows_nothing(slide, tmp_path, capsys):
    found = check(ground.write(tmp_path / "bag", lambda s: straight(0 * s), slide[:1] * 6, ERROR))
    assert found["sigma"] == [None] * 7 and found["depth_scale"] is None
    assert "static_transform_publisher" not in capsys.readouterr().out


def _speckled(views):
    rng = np.random.default_rng(0)
    return [(rng.integers(120, 130, rgb.shape, np.uint8), depth) for rgb, depth in views]


@pytest.mark.parametrize(
    ("change", "tf", "words"),
    [
        (lambda views: views, False, "no transform connects"),
        (lambda views: views[:1], True, "too short"),
        (lambda views: [(0 * rgb, depth) for rgb, depth in views], True, "too little texture"),
        (lambda views: [(rgb, 0 * depth) for rgb, depth in views], True, "with depth"),
        (_speckled, True, "cannot be followed"),
    ],
    ids=["no tf", "one frame", "no texture", "no depth", "only the sensor's noise"],
)
def test_a_useless_bag_is_refused_with_the_cause(slide, tmp_path, capsys, change, tf, words):
    bag = ground.write(tmp_path / "bag", straight, change(slide[:7]), tf=tf)
    assert words in refusal(capsys, "check-setup", bag, "--target-frame", "world")
    assert "--target-frame" in refusal(capsys, "check-setup", bag)


def test_only_the_start_of_a_long_bag_is_read(slide, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("tea_perception.setup_check.recording.MAX_DURATION_NS", 1_500_000_000)
    # Were the rest read, its depth would decide the scale.
    views = slide[:9] + [(rgb, 2 * depth) for rgb, depth in ground.images(straight, 30)[9:]]
    assert check(ground.write(tmp_path / "bag", straight, views))["depth_scale"] < 1.01
    assert "only the first 1.5 s" in caplog.text


@pytest.mark.parametrize("late_s", [0.07, -0.07])
def test_time_offset_places_each_frame_where_it_was_exposed(slide, tmp_path, late_s):
    bag = ground.write(tmp_path / "bag", straight, slide[:3], late_s=late_s)
    frames = list(open_source(bag, Settings(target_frame="world", time_offset=-late_s)))
    placed = [matrix(frame.target.pose) for frame in frames]
    np.testing.assert_allclose(placed, straight([0, 0.2, 0.4]), atol=1e-6)
    assert frames[0].stamp == pytest.approx(100 + late_s)


def test_the_noise_of_slow_poses_never_passes_for_starts_and_stops():
    rng, seconds = np.random.default_rng(0), np.arange(20) / 10
    slid = Pose(np.eye(3), np.array([-0.048, 0, 0]))
    matches = [Match((s, s + 0.4), slid, np.array([0, 0, 0.3]), 0.0) for s in seconds[:-4:2]]
    for _ in range(15):
        positions = np.outer(seconds, (0.12, 0, 0)) + 0.004 * rng.normal(size=(20, 3))
        path = Trajectory(seconds, [Pose(np.eye(3), position) for position in positions])
        found = fit(HandEyeProblem(path, matches), np.zeros(8), np.zeros(8))
        assert np.isnan(found.sigma[TIME_OFFSET])
