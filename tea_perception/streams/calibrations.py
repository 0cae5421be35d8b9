"""From a `CameraInfo` to the camera of its images, which may be raw or rectified."""

import re
from collections.abc import Sequence
from copy import copy

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.streams.messages import Message

RECTIFIED, RAW = "P and R", "K and D"
_RADIAL_MODELS = ("plumb_bob", "rational_polynomial", "radtan", "brown conrady")
_OPENCV_LENGTHS = (5, 8, 12, 14)


def camera_from(
    width: int, height: int, k: Sequence[float], d: Sequence[float], model: str
) -> Camera:
    """Build a camera from a calibration whose model's name need not fit its coefficients."""
    if model.lower().endswith(_RADIAL_MODELS) and 4 <= len(d) <= _OPENCV_LENGTHS[-1]:
        # They are one series, which each tool cuts off where it likes.
        length = next(length for length in _OPENCV_LENGTHS if length >= len(d))
        d = [*d, *[0.0] * (length - len(d))]
        model = "plumb_bob" if length == 5 else "rational_polynomial"
    elif model == "equidistant" and not any(d[4:]):
        d = d[:4]
    return Camera.from_calibration(width, height, k, d, model)


def camera_of(info: Message) -> Camera:
    """Read `K` and `D` as they apply to the images: after the region of interest and binning."""
    k, d = _field(info, "k").tolist(), _field(info, "d").tolist()
    roi, bin_x, bin_y = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
    return camera_from(info.width, info.height, k, d, info.distortion_model).cropped(
        (roi.x_offset, roi.y_offset, roi.width or info.width, roi.height or info.height),
        (bin_x, bin_y),
    )


def axes_of(info: Message) -> Pose:
    """Return the axes of the images in the optical frame. Rectifying a stereo pair turns them."""
    r = _field(info, "r").reshape(3, 3)
    if not _describes_rectified(info) or not r.any() or np.array_equal(r, np.eye(3)):
        return Pose.identity()
    if not (np.allclose(r @ r.T, np.eye(3), atol=0.01) and np.linalg.det(r) > 0):
        raise InputError(f"the calibration's R is no rotation: {r.ravel().tolist()}")
    return Pose(Rotation.from_matrix(r.T).as_matrix(), np.zeros(3))


def names_rectified(topic: str) -> bool:
    """RealSense's `image_rect_raw` keeps the distortion that its calibration states."""
    words = re.split("[/_]", topic.lower())
    return not {"rect", "rectified", "undistorted"}.isdisjoint(words) and "rect_raw" not in topic


def reading_of(info: Message, topic: str, rectified: str) -> str:
    """Return which half of a calibration goes with the images on a topic."""
    told = names_rectified(topic) or _describes_rectified(info)
    return RECTIFIED if {"auto": told, "true": True, "false": False}[rectified] else RAW


def for_images(info: Message, topic: str, rectified: str) -> Message:
    """Return a copy that needs no topic to be read: `camera_of` and `axes_of` fit the images."""
    if reading_of(info, topic, rectified) == RAW:
        changes = {"r": np.eye(3).ravel()}
    else:
        k = pinhole_of(_field(info, "p"), _field(info, "k"))
        p = np.column_stack([k.reshape(3, 3), _field(info, "p")[3::4]]).ravel()
        changes = {"k": k, "d": np.zeros(0), "p": p}
    info = copy(info)
    for name, values in changes.items():
        # rclpy takes only a list for `d`, whose length varies, and rosbags only an array.
        as_list = name == "d" and not hasattr(info, "__msgtype__")
        setattr(info, _spelling(info, name), values.tolist() if as_list else values)
    if "d" in changes:
        info.distortion_model = "plumb_bob"
    return info


def readings_differ(info: Message) -> bool:
    """Whether it matters if the images are rectified."""
    k, d, p = (_field(info, name) for name in "kdp")
    return bool(d.any()) or not np.array_equal(pinhole_of(p, k), k)


def pinhole_of(p: Floats, k: Floats) -> Floats:
    """Return the nine numbers of the rectified camera. Where `P` was left as zeros, it is `K`."""
    return p.reshape(3, 4)[:, :3].ravel() if p.any() else k


def _describes_rectified(info: Message) -> bool:
    """`for_images` leaves a pinhole with no coefficients at all, where a driver gives zeros."""
    return (
        not _field(info, "d").size and bool(_field(info, "p").any()) and not readings_differ(info)
    )


def _field(info: Message, name: str) -> Floats:
    # A copy, since the SciPy of ROS 2 Humble refuses the read-only arrays of a bag.
    return np.array(getattr(info, _spelling(info, name)), float)


def _spelling(info: Message, name: str) -> str:
    """ROS 1 writes the matrices' names in capitals."""
    return name if hasattr(info, name) else name.upper()
