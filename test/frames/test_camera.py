from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from support.scenes import CAMERA
from tea_perception import Camera, InputError, Pose
from tea_perception.sources import bag_writer
from tea_perception.streams.messages import camera_of
from tea_perception.streams.transforms import MissingTransformError, TransformTree

D405 = Camera(1280, 720, 653.8, 653.1, 652.4, 361.8, (-0.0518, 0.0564, -0.0008, 0.0014, -0.0187))
FISHEYE = replace(D405, distortion=(0.02, -0.01, 0.003, 0.0), model="equidistant")
INFO = bag_writer.camera_info(bag_writer.header(0, "optical"), CAMERA)


def random_pose(seed):
    rng = np.random.default_rng(seed)
    return Pose(Rotation.from_rotvec(rng.normal(size=3)).as_matrix(), rng.normal(size=3))


def test_a_distorted_d405_agrees_with_its_sdk_to_a_tenth_of_a_millimetre():
    rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)
    lens = rs.intrinsics()
    lens.width, lens.height, lens.fx, lens.fy = 1280, 720, D405.fx, D405.fy
    lens.ppx, lens.ppy, lens.coeffs = D405.cx, D405.cy, list(D405.distortion)
    pixels = D405.pixel_grid()[::40, ::40].reshape(-1, 2)
    for lens.model in rs.distortion.brown_conrady, rs.distortion.inverse_brown_conrady:
        wanted = [rs.rs2_deproject_pixel_to_point(lens, list(xy), 0.3) for xy in pixels]
        found = D405.deproject(pixels, np.full(len(pixels), 0.3))
        assert np.linalg.norm(found - wanted, axis=1).max() < 1e-4


@given(
    st.sampled_from([CAMERA, D405, FISHEYE]), st.floats(0, 1), st.floats(0, 1), st.floats(0.05, 5)
)
def test_a_pixel_survives_the_trip_into_space_and_back(camera, x, y, depth):
    pixel = np.array([[x * (camera.width - 1), y * (camera.height - 1)]])
    point = camera.deproject(pixel, np.array([depth]))
    assert point[0, 2] == pytest.approx(depth)
    np.testing.assert_allclose(camera.project(point), pixel, atol=0.01)


def test_points_behind_or_far_beside_the_camera_never_fold_into_view():
    points = np.array([[0, 0, -0.3], *([x, 0, 1] for x in np.arange(1.3, 6, 0.05))])
    assert not D405.contains(D405.project(points)).any()


def test_binning_and_a_region_keep_each_pixels_ray():
    roi = replace(INFO.roi, x_offset=100, y_offset=40, width=400, height=200)
    camera = camera_of(replace(INFO, roi=roi, binning_x=2, binning_y=4))
    assert (camera.width, camera.height) == (200, 50)
    np.testing.assert_allclose(
        camera.rays(np.array([10.0, 5])), CAMERA.rays(np.array([120.5, 61.5]))
    )


def test_an_all_zero_rectification_means_none():
    assert camera_of(replace(INFO, r=np.zeros(9), p=np.zeros(12))) == CAMERA


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"k": np.zeros(9)}, "not calibrated"),
        ({"width": 0, "height": 0}, "not calibrated"),
        (
            {"height": 480, "k": np.array([277.0, 0, 160, 0, 277, 120, 0, 0, 1])},
            r"640×480.*160, 120",
        ),
        ({"d": np.ones(5), "distortion_model": "omni"}, "'omni'"),
    ],
)
def test_a_calibration_that_cannot_be_right_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        camera_of(replace(INFO, **change))


@given(st.integers(0, 999), st.floats(0, 1))
def test_a_chain_of_transforms_is_interpolated_at_the_stamp(seed, share):
    early, late, mount, other = (random_pose([seed, n]) for n in range(4))
    tree = TransformTree()
    for stamp, parent, child, pose, static in [
        (2000, "world", "arm", late, False),
        (1000, "world", "arm", early, False),
        (0, "arm", "camera", mount, True),
        (0, "world", "base", other, True),
    ]:
        tree.add_transform(
            bag_writer.transforms(stamp, parent, child, pose).transforms[0], static=static
        )
    share = round(share, 3)
    turn = Slerp([0, 1], Rotation.from_matrix([early.rotation, late.rotation]))(share)
    point = np.array([0.1, -0.2, 0.3])
    in_world = turn.apply(mount.rotation @ point + mount.translation)
    in_world += (1 - share) * early.translation + share * late.translation
    found = tree.lookup("base", "camera", 1000 + round(1000 * share)).apply(point)
    np.testing.assert_allclose(other.rotation @ found + other.translation, in_world, atol=1e-9)
    with pytest.raises(MissingTransformError):
        tree.lookup("base", "camera", 2001)
