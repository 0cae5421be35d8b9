"""A recorded row and the shipped model, while camera, odometry or scene go wrong."""

import re
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.commands import json_lines, run
from support.recordings import PLAIN_ROW, write_folder
from tea_perception import Camera, Frame, Pipeline, Placement, Pose, Settings, open_source
from tea_perception.consistency.monitor import Monitor
from tea_perception.shoot_model import ShootModel
from tea_perception.simulation.mishaps import (
    CONTRADICTIONS,
    FINGER_M,
    WRONG_CAMERAS,
    mounted_wrong,
    slipped,
    with_hand,
    with_tool,
)
from tea_perception.simulation.truth import Truth
from tea_perception.sources.looping import back_and_forth

SETTINGS = Settings(target_frame="world", min_good_cut=0.5, max_attempts=1)
WORDS = {
    "frozen camera": "the camera is frozen",
    "frozen depth": "depth is frozen",
    "stalled odometry": "fixed to the ground",
    "half depth": "depth's scale is wrong",
    "depth aside": "depth lies 20 px beside",
    "red and blue exchanged": "red and blue seem exchanged",
    "grey": "the colour image is grey",
    "focal lengths differ": "fy is 0.75 times fx",
}


@pytest.fixture(scope="module")
def frames():
    return list(islice(back_and_forth(list(open_source(PLAIN_ROW, SETTINGS))), 24))


@pytest.fixture(scope="module")
def model(detector):
    found = {}

    def remembered(rgb, threshold):
        if (key := rgb[::8, ::8].tobytes()) not in found:
            found[key] = detector.propose(rgb, threshold)
        return found[key]

    return replace(ShootModel.of(detector), detect=remembered)


class Robot:
    def __init__(self, model):
        self.pipeline = Pipeline(SETTINGS, model=model)
        self.stamp_ns = 10**12

    def feed(self, frames):
        results = []
        for frame in frames:
            self.stamp_ns += 10**8
            results.append(self.pipeline.process(replace(frame, stamp_ns=self.stamp_ns)))
        return results

    def give_up(self, picks):
        for pick in picks:
            self.pipeline.failed(pick.id)
        return np.array([pick.position for pick in picks])


@pytest.fixture
def robot(model):
    return Robot(model)


def offered_near(places, result):
    return [p for p in result.picks if np.linalg.norm(places - p.position, axis=1).min() < 0.004]


@pytest.mark.parametrize("name", CONTRADICTIONS)
def test_a_contradiction_empties_the_list_names_itself_and_passes(robot, frames, name):
    before = robot.feed(frames[:4])[-1].picks
    places = robot.give_up(before[::2])
    during = robot.feed(CONTRADICTIONS[name](frame, frames[3]) for frame in frames[4:11])
    assert not any(result.picks for result in during[4:])
    assert WORDS[name] in str(during[4].checks.fault)
    assert during[-1].withheld.keys() == {"inconsistent"}

    after = robot.feed(frames[11:20])[-1]
    assert not after.checks.fault and not offered_near(places, after)
    assert len({pick.id for pick in after.picks} & {pick.id for pick in before}) >= 2


@pytest.mark.parametrize("name", ["stalled odometry", "half depth", "depth aside"])
def test_input_that_is_wrong_from_the_start_is_found_out_too(robot, frames, name):
    results = robot.feed(CONTRADICTIONS[name](frame, frames[0]) for frame in frames[:7])
    assert not any(result.picks for result in results[5:])
    assert WORDS[name] in str(results[-1].checks.fault)


@pytest.mark.parametrize("name", ["frozen camera", "half depth"])
def test_a_fault_of_the_camera_does_not_end_because_the_robot_stops(robot, frames, name):
    wrong = [CONTRADICTIONS[name](frame, frames[0]) for frame in frames[:6]]
    assert robot.feed(wrong + wrong[-1:] * 8)[-1].checks.fault


@pytest.mark.parametrize("shown", [(0, 5, 10), (0, 1, 3, 4, 7)], ids=["2 Hz", "uneven"])
def test_lost_frames_do_not_hide_a_frozen_camera(frames, shown):
    monitor = Monitor()
    for index in shown:
        monitor.update(CONTRADICTIONS["frozen camera"](frames[index], frames[0]), SETTINGS)
    assert "frozen" in str(monitor.fault)


@pytest.mark.parametrize("yaw_deg", [0, 4])
def test_picks_ids_and_feedback_follow_a_slip_of_the_odometry(robot, frames, yaw_deg):
    before = robot.feed([*frames[:5], frames[4], frames[4]])[-1].picks
    robot.give_up(before[::2])
    slip = Pose(
        Rotation.from_euler("z", yaw_deg, degrees=True).as_matrix(), np.array([0.015, 0, 0])
    )
    frame = replace(frames[4], target=Placement("world", slip @ frames[4].target.pose))
    after = robot.feed([frame] * 3)[-1]
    assert after.checks.slips == 1 and not after.checks.fault
    assert not {pick.id for pick in after.picks} & {pick.id for pick in before[::2]}
    kept = {pick.id: pick.position for pick in after.picks}
    errors = [np.linalg.norm(kept[p.id] - slip.apply(p.position)) for p in before if p.id in kept]
    assert len(errors) >= len(before) // 3 and np.median(errors) < 0.001
    assert len(after.picks) < len(before)


def test_a_hand_or_a_finger_withdraws_its_pick_and_is_no_contradiction(robot, frames):
    picks = robot.feed(frames[:4])[-1].picks
    forms = {}, {"measured": False}, {"gap_m": 0.008, "size_m": FINGER_M}
    for pick, form in zip(picks, forms, strict=False):
        during, after = robot.feed([with_hand(frames[3], pick.position, **form), frames[3]])
        assert during.picks and pick.id not in {each.id for each in during.picks}
        assert pick.id in {each.id for each in after.picks}


@pytest.mark.parametrize("name", WRONG_CAMERAS)
def test_a_camera_that_is_not_as_described_is_named_at_once(robot, frames, name):
    wrong, right = robot.feed([WRONG_CAMERAS[name](frames[0], frames[0]), frames[0]])
    assert WORDS[name] in str(wrong.checks.fault) and not right.checks.fault


@pytest.mark.parametrize("order", [1, -1], ids=["as it is", "exchanged"])
def test_a_dull_real_bush_is_told_from_one_with_red_and_blue_exchanged(real_data, model, order):
    (frame,) = open_source(real_data / "tea-rgbd")
    result = Pipeline(model=model).process(replace(frame, rgb=frame.rgb[..., ::order].copy()))
    assert ("exchanged" in str(result.checks.fault)) == (order == -1)


def watched(frames):
    """Return the check after those frames at 10 Hz, and the shifts that it asked for."""
    monitor, shifts = Monitor(), []
    for index, frame in enumerate(frames):
        shifts.append(monitor.update(replace(frame, stamp_ns=index * 10**8), SETTINGS))
    return monitor, [shift for shift in shifts if shift]


@pytest.mark.parametrize("tint", [(1, 1, 1), (0.6, 1, 0.3)], ids=["grey", "green"])
def test_neither_jaws_nor_an_arm_that_moves_pass_for_the_bush(frames, tint):
    jaws = [with_tool(frame, 0.4, tint=tint) for frame in frames[:10]]
    arm = [with_tool(frames[0], 0.4 + 0.05 * (n // 2), 0.15, tint) for n in range(6)]
    for monitor, shifts in map(watched, (jaws, arm)):
        assert not shifts and not monitor.fault and monitor.motion.residual_m < 0.003


def test_a_camera_that_freezes_while_the_robot_creeps_is_found_out(frames):
    creeping = [slipped(frames[5], np.array([0.0003 * n, 0, 0])) for n in range(50)]
    assert "frozen" in str(watched(frames[:6] + creeping)[0].fault)


def test_a_slip_while_the_camera_is_blind_is_followed_at_first_sight(frames):
    dark = replace(frames[5], rgb=frames[5].rgb * 0, depth_m=frames[5].depth_m * 0)
    slip = np.array([0.012, -0.016, 0])
    monitor, (shift,) = watched([*frames[:6], *[dark] * 20, slipped(frames[6], slip)])
    bush = frames[6].target.pose.apply(np.array([0, 0, 0.3]))
    assert monitor.suspicious and not monitor.fault
    np.testing.assert_allclose(shift.apply(bush) - bush, slip, atol=0.0015)


def test_colour_that_is_a_frame_older_than_depth_is_named(frames):
    late = [replace(new, rgb=old.rgb) for old, new in pairwise(frames[:7])]
    assert "synchronise" in str(watched(late)[0].fault)


def numbers_in(fault):
    return [float(word) for word in re.findall(r"-?\d+\.\d+", str(fault))]


def test_a_turned_mount_empties_the_list_and_its_message_gives_the_turn(robot, frames):
    error = Pose(Rotation.from_euler("y", 3, degrees=True).as_matrix(), np.zeros(3))
    turned = [mounted_wrong(frame, error) for frame in frames[:12]]
    first, *_, last = robot.feed(turned + turned[-1:] * 8)
    assert np.isnan(first.checks.setup.sigma).all()
    assert not last.picks and "hand-eye" in str(last.checks.fault)
    assert numbers_in(last.checks.fault) == pytest.approx([0, 0, 0, 0, 3, 0], abs=0.5)
    # A camera that only slides cannot show where it is on the robot.
    assert np.isnan(last.checks.setup.sigma[:3]).all()


def test_late_stamps_show_when_the_camera_turns_back(frames):
    fault = watched(replace(a, target=b.target) for a, b in pairwise(frames[:22]))[0].fault
    assert "time_offset" in str(fault) and numbers_in(fault) == pytest.approx([-0.1], abs=0.01)


def test_depth_that_is_a_tenth_too_far_is_measured(frames):
    fault = watched(replace(f, depth_m=1.1 * f.depth_m) for f in frames[:12])[0].fault
    assert "depth's scale" in str(fault) and numbers_in(fault) == pytest.approx([1.1], abs=0.02)


def test_depth_along_the_ray_or_a_wrong_focal_length_is_named(frames):
    camera = frames[0].camera
    ranges = np.linalg.norm(camera.rays(camera.pixel_grid()), axis=-1).astype(np.float32)
    longer = replace(camera, fx=1.12 * camera.fx, fy=1.12 * camera.fy)
    along_ray = watched(replace(f, depth_m=f.depth_m * ranges) for f in frames[:12])[0]
    assert "along z" in str(along_ray.fault)
    assert "focal length" in str(watched(replace(f, camera=longer) for f in frames[:12])[0].fault)


def test_a_slip_on_a_steady_pass_is_no_error_of_the_set_up(frames):
    slip = np.array([0.015, 0, 0])
    monitor, shifts = watched(frames[:5] + [slipped(frame, slip) for frame in frames[5:]])
    assert len(shifts) == 1 and not monitor.fault
    assert abs(monitor.setup.fit.errors[6]) < 0.005


def test_sound_input_raises_no_alarm_with_pose_noise_or_at_a_standstill(robot, frames):
    rng = np.random.default_rng(0)
    noisy = [slipped(frame, rng.normal(0, 0.002, 3)) for frame in frames[:14] + frames[13:14] * 6]
    results = robot.feed(noisy)
    assert all(result.picks for result in results[2:])
    assert results[-1].checks.residual_m < 0.012


@pytest.mark.parametrize(("tf_share", "alarm"), [(1.0, False), (0.0, True), (-1.0, True)])
def test_a_slow_drift_shows_at_thirty_hertz_too(frames, tf_share, alarm):
    """A photograph on a wall goes by at 15 mm/s: a pixel a frame."""
    camera, monitor = Camera(640, 360, 600.0, 600.0, 320.0, 180.0), Monitor()
    for index in range(75):
        rgb = frames[0].rgb[200:560, 300 + index : 940 + index]
        depth = np.full(rgb.shape[:2], 0.3 + 1e-6 * index, np.float32)
        target = Placement("world", Pose(np.eye(3), np.array([0.0005 * index * tf_share, 0, 0])))
        monitor.update(Frame(rgb, depth, camera, index * 10**9 // 30, "optical", target), SETTINGS)
    assert bool(monitor.fault) == alarm


@pytest.mark.parametrize("near_rows", [0, 200], ids=["all far", "mostly far"])
def test_the_noise_of_far_ground_is_no_slip_and_hides_no_frozen_camera(frames, near_rows):
    rng, monitor = np.random.default_rng(0), Monitor()
    true_m = np.where(np.arange(720)[:, None] < near_rows, 0.3, np.full((720, 1280), 1.5))
    for index in range(20):
        depth_m = true_m + rng.normal(0, 0.0068 * true_m**2)
        monitor.update(
            frame := replace(frames[0], depth_m=depth_m, stamp_ns=index * 10**8), SETTINGS
        )
        assert not monitor.suspicious and not monitor.fault
    for index in range(1, 6):
        moved = replace(frame, target=frames[index].target, stamp_ns=frame.stamp_ns + index * 10**8)
        monitor.update(moved, SETTINGS)
    assert "frozen" in str(monitor.fault)


@pytest.mark.parametrize(("aside_px", "alarm"), [(0, False), (20, True)])
def test_real_depth_is_found_to_lie_on_its_colour_image_or_beside_it(real_data, aside_px, alarm):
    (frame,), monitor = open_source(real_data / "tea-rgbd"), Monitor()
    frame = replace(frame, depth_m=np.roll(frame.depth_m, aside_px, 0))
    for index in range(2):
        monitor.update(replace(frame, stamp_ns=index * 10**8), Settings())
    assert bool(monitor.fault) == alarm


def test_pick_names_shoots_of_an_impossible_size_in_a_single_frame(tmp_path, row_frame, capsys):
    folder = write_folder(tmp_path / "near", [replace(row_frame, depth_m=row_frame.depth_m / 4)])
    (tmp_path / "p.yaml").write_text("min_depth: 0.01")
    run("pick", folder, "--untracked", "--params", tmp_path / "p.yaml", "--json", tmp_path / "out")
    (line,) = json_lines(tmp_path / "out")
    assert not line["picks"] and "depth's unit and scale" in line["fault"]
    assert "in 1 of 1 frames, buds measure" in capsys.readouterr().err


def test_pick_sums_up_the_residual_and_depths_scale(capsys):
    run("pick", PLAIN_ROW, "--target-frame", "world")
    figures = dict(
        part.split(": ") for part in capsys.readouterr().out.splitlines()[-1].split("; ")
    )
    assert float(figures["motion residual, mm"]) < 5
    assert float(figures["depth scale"]) == pytest.approx(
        1 + Truth.read(PLAIN_ROW).depth_bias, abs=0.008
    )


def test_picks_follow_a_slip_that_is_found_between_searches(model, frames):
    settings = replace(SETTINGS, search_period=0.5)
    pipe = Pipeline(settings, model=model)
    slip = np.array([0.015, 0, 0])
    shown = [frames[4]] * 16 + [slipped(frames[4], slip)] * 4
    results = [pipe.process(replace(f, stamp_ns=(n + 1) * 10**8)) for n, f in enumerate(shown)]
    after = results[-1]
    assert after.checks.slips == 1 and not any(result.searched for result in results[16:])
    before = {pick.id: pick.position for pick in results[15].picks}
    moves = [pick.position - before[pick.id] for pick in after.picks if pick.id in before]
    assert len(moves) >= 3 and np.allclose(moves, slip, atol=0.002)
