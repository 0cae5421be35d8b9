"""What the camera's motion adds to single views."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.scenes import CANOPY_M, THREE, Shoot, assert_cuts, exact, orbit, pipeline, view
from tea_perception.simulation.mishaps import slipped

PASS_M = np.linspace(-0.05, 0.05, 9)
ROW = [Shoot((0.02 * n - 0.11, 0.06 if n % 2 else -0.05, 0)) for n in range(12)]


def passing(pipe, shoots, change=lambda depth, index: depth):
    """`change` is given the depth of the shoots' pixels."""
    for index, x in enumerate(PASS_M):
        frame = view(shoots, index, x)
        own = frame.depth_m < CANOPY_M
        frame.depth_m[own] = change(frame.depth_m[own], index)
        result = pipe.process(frame)
    return result


def positions(result):
    return [pick.position for pick in result.picks]


def test_shoots_without_any_depth_are_placed_by_bearings_alone():
    assert_cuts(positions(passing(pipeline(), THREE, lambda depth, _: 0)))


@settings(max_examples=8)
@given(st.sets(st.integers(0, 8), min_size=1, max_size=4), st.floats(0.02, 0.12))
def test_the_depth_of_another_surface_neither_moves_a_cut_nor_splits_its_track(wrong, behind_m):
    result = passing(pipeline(), THREE, lambda depth, index: depth + behind_m * (index in wrong))
    assert_cuts(positions(result))
    assert not result.withheld


@pytest.mark.parametrize("scale", [0.98, 1.02])
def test_a_bias_of_depths_scale_is_removed_even_from_a_shoot_seen_from_one_place(scale):
    def error_m(**settings):
        pipe, new = pipeline(**settings), Shoot((0.02, 0, 0))
        passing(pipe, ROW, lambda depth, _: depth * scale)
        for index in range(9, 12):
            frame = view([new], index, PASS_M[-1])
            result = pipe.process(replace(frame, depth_m=frame.depth_m * scale))
        return np.linalg.norm(positions(result) - new.cut, axis=1).min()

    assert error_m() < 0.001 < 0.005 < error_m(depth_bias=0.0)


def test_new_viewpoints_shrink_the_covariance_and_a_repeated_one_does_not():
    def sigmas(places):
        pipe = pipeline(confirm_frames=1)
        picks = [pipe.process(view(THREE[:1], n, x)).picks[0] for n, x in enumerate(places)]
        return [np.linalg.eigvalsh(pick.covariance)[-1] ** 0.5 for pick in picks]

    still, moving = sigmas([0.0] * 9), sigmas(PASS_M)
    assert still[-1] == pytest.approx(still[0], rel=0.01)
    assert moving[-1] < 0.6 * moving[0]


@pytest.mark.parametrize("speed_m", [0.0, 0.004], ids=["a still camera", "a moving one"])
def test_wind_is_learned_with_no_setting_and_shoots_are_cut_at_their_rest(speed_m):
    pipe, rng, ids = pipeline(), np.random.default_rng(0), set()
    phase, rate = rng.uniform((0, 0.3), (6.3, 0.5), (len(ROW), 2)).T
    for index in range(90):
        sway = 0.005 * np.sin(rate * index + phase)
        row = [
            replace(s, node=tuple(np.add(s.node, (dx, 0, 0))))
            for s, dx in zip(ROW, sway, strict=True)
        ]
        result = pipe.process(view(row, index, speed_m * (abs(index % 40 - 20) - 10)))
        ids |= {each.id for each in (*result.picks, *result.candidates)}
    assert len(ids) == len(result.picks) == len(ROW)
    errors = np.subtract(sorted(map(tuple, positions(result))), [shoot.cut for shoot in ROW])
    assert np.median(np.linalg.norm(errors, axis=1)) < 0.0015 and np.abs(errors[:, 2]).max() < 0.001
    assert 0.005 < result.checks.sway_speed < 0.03
    # They will be anywhere in their swing by the time of the cut.
    assert all(pick.covariance[0, 0] > 0.0015**2 for pick in result.picks)


@pytest.mark.parametrize("settings", [{}, {"sway_speed": 0.01}])
def test_a_creeping_camera_gains_the_views_of_a_fast_one(settings):
    def sigma_m(frames):
        pipe = pipeline(depth_noise=0.1, min_good_cut=0.0, **settings)
        for index, x in enumerate(np.linspace(-0.048, 0.048, frames)):
            result = pipe.process(view([Shoot((0, 0, 0))], index, x))
        assert len(pipe.tracker.views) >= 4
        return np.linalg.eigvalsh(result.picks[0].covariance)[-1] ** 0.5

    assert sigma_m(192) < 1.3 * sigma_m(9)


def test_views_that_tf_misplaces_are_aligned_to_the_shoots_that_they_share():
    def errors_m(seed):
        pipe, rng = pipeline(min_good_cut=0.0), np.random.default_rng(seed)
        for index in range(10):
            frame = view(ROW, index, pose=orbit(-50 + 11 * index))
            result = pipe.process(slipped(frame, rng.normal(0, 0.002, 3)))
        assert pipe.tracker.disturbances.pose_noise_m == pytest.approx(0.002, rel=0.5)
        assert result.checks.sway_speed < 0.002
        errors = np.subtract(sorted(map(tuple, positions(result))), [shoot.cut for shoot in ROW])
        return np.linalg.norm(errors, axis=1)

    assert np.median([errors_m(seed) for seed in range(3)]) < 0.0015


def test_one_sure_reading_outweighs_nine_unsure_ones():
    def reading(rgb, _):
        shoots = exact(rgb)
        odds = [[0.01, 0.01, 0.97, 0.01]] if sure.pop() else [[0.01, 0.7, 0.28, 0.01]]
        return replace(shoots, grade_probabilities=np.array(odds))

    sure, pipe = [False] * 5 + [True] + [False] * 4, pipeline(detect=reading)
    results = [pipe.process(view([Shoot((0, 0, 0), 2)], n, 0.01 * n - 0.05)) for n in range(10)]
    assert [results[n].picks[0].seen for n in (3, -1)] == ["1-1", "1-2"]


def test_a_view_from_the_side_is_not_pushed_out_by_many_from_the_front():
    def sigma_m(side_x):
        pipe = pipeline(depth_noise=0.1, min_good_cut=0.0)
        for index, x in enumerate([side_x, *np.linspace(-0.05, 0.05, 14)]):
            result = pipe.process(view([Shoot((0, 0, 0))], index, x))
        return np.linalg.eigvalsh(result.picks[0].covariance)[-1] ** 0.5

    assert sigma_m(0.19) < 0.8 * sigma_m(0.06)
