from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scenes import CANOPY_M, THREE, Shoot, assert_cuts, by_x, exact, pipeline, view
from tea_perception import Camera, Placement, Pose


def picks_of(frame, **settings):
    return pipeline(tracked=False, **settings).process(frame).picks


@given(st.integers(0, 9999), st.integers(0, 3))
def test_any_shoot_in_view_is_cut_under_its_lowest_node(seed, leaves):
    rng = np.random.default_rng(seed)
    axis = np.append(rng.normal(0, 0.3, 2), 1)
    shoot = Shoot(tuple(rng.uniform(-0.03, 0.03, 3)), leaves, tuple(axis / np.linalg.norm(axis)))
    (pick,) = picks_of(view([shoot], x=rng.uniform(-0.05, 0.05)))
    assert_cuts([pick.position], [shoot], within=1e-4)
    assert pick.axis == pytest.approx(shoot.axis, abs=1e-3)
    assert pick.approach @ pick.axis == pytest.approx(0, abs=1e-9)
    assert np.linalg.norm(pick.approach) == pytest.approx(1)


@pytest.mark.parametrize("stem_depth", [0.0, np.nan, CANOPY_M])
def test_a_stem_without_its_own_depth_is_placed_from_the_body(stem_depth):
    frame = view(THREE[2:])
    shoots = exact(frame.rgb)
    (_, y1, _, y2), x = shoots.xyxy[0], round(shoots.keypoints.xy[0, 2, 0])
    frame.depth_m[round(0.55 * y1 + 0.45 * y2) :, x - 8 : x + 8] = stem_depth
    assert_cuts([pick.position for pick in picks_of(frame, min_clearance=0.0)], THREE[2:])


def test_a_shoot_without_depth_is_counted_and_never_given_the_canopys():
    frame = view()
    frame.depth_m[:, :260][frame.depth_m[:, :260] < CANOPY_M] = 0
    result = pipeline(tracked=False).process(frame)
    assert_cuts([pick.position for pick in result.picks], THREE[1:])
    assert result.withheld == {"no_depth": 1}


def test_the_covariance_is_long_along_the_ray_and_grows_for_a_vague_node():
    def vague(rgb, threshold):
        shoots = exact(rgb)
        points = replace(shoots.keypoints, spread_px=3 * shoots.keypoints.spread_px)
        return replace(shoots, keypoints=points)

    frame = view(THREE[:1], placed=False)
    (seen,), (unseen,) = (
        pipeline(False, d, target_frame="").process(frame).picks for d in (exact, vague)
    )
    longest = np.linalg.eigh(seen.covariance)[1][:, -1]
    assert abs(longest @ seen.position) > 0.99 * np.linalg.norm(seen.position)
    assert np.trace(unseen.covariance) > np.trace(seen.covariance)


@pytest.mark.parametrize(
    ("depth_focal_px", "settings", "noise_m"),
    [
        (653.0, {}, 0.0068),
        (424.0, {}, 0.0105),
        (424.0, {"stereo_baseline": 0.05}, 0.0038),
        (None, {}, 0.0097),
    ],
    ids=["D405 at 1280×720", "D405 at 848×480", "D435 at 848×480", "aligned"],
)
def test_depth_noise_follows_the_calibration_unless_it_is_set(depth_focal_px, settings, noise_m):
    def variance(frame, **settings):
        return np.trace(picks_of(frame, **settings)[0].covariance)

    frame = view(THREE[:1])
    derived = variance(replace(frame, depth_focal_px=depth_focal_px), **settings)
    low, high = (variance(frame, depth_noise=noise_m + error) for error in (-1e-4, 1e-4))
    assert low < derived < high


def test_a_standard_cuts_longer_shoots_higher_and_leaves_shorter_ones():
    result = pipeline(tracked=False, pick_standard="1-1").process(view())
    picks = by_x(result.picks)
    assert [(pick.grade, pick.seen) for pick in picks] == [("1-1", "1-1"), ("1-1", "1-2")]
    assert picks[1].position == pytest.approx(np.add(THREE[2].cut, (0, 0, 0.01)), abs=1e-4)
    assert result.withheld == {"below_standard": 1}


def test_the_cut_never_passes_half_of_the_internode():
    (pick,) = picks_of(
        view([Shoot((0, 0, 0), 3, internode=0.004)]), pick_standard="1-2", min_good_cut=0.0
    )
    assert pick.position == pytest.approx((0, 0, 0.002), abs=1e-4)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rolled_camera_gives_the_network_an_upright_picture_and_the_same_cuts(turns):
    frame = view()
    for _ in range(turns):
        c, roll = frame.camera, Pose(np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), np.zeros(3))
        frame = replace(
            frame,
            rgb=np.rot90(frame.rgb),
            depth_m=np.rot90(frame.depth_m),
            camera=Camera(c.height, c.width, c.fy, c.fx, c.cy, c.width - 1 - c.cx),
            target=Placement("world", frame.target.pose @ roll),
        )
    assert_cuts([pick.position for pick in picks_of(frame)])
