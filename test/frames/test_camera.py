from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scenes import CAMERA
from tea_perception import Camera, InputError
from tea_perception.streams import encoding
from tea_perception.streams.calibrations import camera_of

D405 = Camera(1280, 720, 653.8, 653.1, 652.4, 361.8, (-0.0518, 0.0564, -0.0008, 0.0014, -0.0187))
FISHEYE = replace(D405, distortion=(0.02, -0.01, 0.003, 0.0), model="equidistant")
INFO = encoding.camera_info(encoding.header(0, "optical"), CAMERA)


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


@given(st.sampled_from([D405, FISHEYE]), st.integers(0, 960), st.integers(0, 480))
def test_a_distorted_region_anywhere_on_the_sensor_sees_all_its_pixels(camera, x, y):
    region = camera.cropped((x, y, 320, 240), (1, 1))
    pixels = region.pixel_grid()[::29, ::29]
    np.testing.assert_allclose(region.project(region.rays(pixels)), pixels, atol=0.01)
