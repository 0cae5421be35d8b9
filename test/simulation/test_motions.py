import numpy as np
import pytest

pytest.importorskip("embreex")

from support.commands import refusal
from tea_perception.simulation.motions import sweep_poses
from tea_perception.simulation.plant.canopy import ROW_LENGTH_M, table_height
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene


def aims(poses, distance_m=0.2):
    return np.array([pose.apply(np.array([0, 0, distance_m])) for pose in poses])


@pytest.mark.parametrize(("frames", "stretch_m"), [(4, 0), (24, 0.24), (48, 0.72)])
def test_a_sweep_finishes_each_place_from_four_sides_before_the_next(frames, stretch_m):
    poses = sweep_poses(frames)
    places = aims(poses).reshape(-1, 4, 3)
    assert np.ptp(places, axis=1).max() < 1e-9
    assert len(np.unique(places[:, 0].round(3), axis=0)) == frames // 4
    assert np.ptp(places[..., 0]) == pytest.approx(stretch_m)
    np.testing.assert_allclose(places[..., 2], table_height(places[..., 1]) + 0.02)
    yaws = np.degrees([np.arctan2(*pose.rotation[:2, 2]) for pose in poses]).reshape(-1, 4)
    np.testing.assert_allclose(np.sort(yaws), [[-70, -25, 25, 70]] * len(yaws))


def test_a_long_sweep_stays_on_the_row():
    places = aims(sweep_poses(501))
    assert len(places) == 501 and np.abs(places[:, 0]).max() < ROW_LENGTH_M / 2


def test_a_sweep_keeps_out_of_a_d435s_blind_range_and_never_seems_stopped():
    scene = Scene(Scenario(motion="sweep", frames=4, sensor="d435"))
    np.testing.assert_allclose(aims(scene.poses, 0.41), aims(sweep_poses(4)), atol=1e-9)
    assert np.diff(scene.stamps_ns).max() <= 0.4e9
    assert scene.about()["motion"] == "sweep"


def test_a_setup_motion_halts_often_and_has_fast_tf_that_agrees_with_its_images():
    scene = Scene(Scenario(motion="setup"))
    odometry = {ns: placement.pose for ns, placement in scene.odometry()}
    assert np.ptp(scene.stamps_ns) == 11.8e9 and set(np.diff(list(odometry))) == {10_000_000}
    assert min(odometry) <= scene.stamps_ns[0] - 0.5e9 and max(odometry) > scene.stamps_ns[-1]
    np.testing.assert_allclose(aims(odometry[ns] for ns in scene.stamps_ns), aims(scene.poses))
    speed = (
        np.linalg.norm(np.diff([p.translation for p in odometry.values()], axis=0), axis=1) * 100
    )
    assert np.count_nonzero(np.diff(speed > 0)) >= 11 and 0.1 < speed.max() < 0.5


def test_a_sweep_takes_no_speed(tmp_path, capsys):
    assert "--speed" in refusal(capsys, "simulate", tmp_path, "--motion", "sweep", "--speed", 0.1)
