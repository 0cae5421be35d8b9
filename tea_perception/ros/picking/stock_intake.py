"""Pairing, decoding and transforms by `message_filters`, `cv_bridge` and `tf2_ros`."""

import importlib
import math
import sys
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.time import Time
from sensor_msgs.msg import Image

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.ros.common.conversion import as_bytes
from tea_perception.streams import decoding
from tea_perception.streams.intake import AddImage, Paired
from tea_perception.streams.messages import Message, child_of, pose_of
from tea_perception.streams.pairing import QUEUE_LENGTH
from tea_perception.streams.transforms import MissingTransformError

_AUTHORITY = "tea_perception"


class StockDecoder:
    def __init__(self) -> None:
        self._bridge = _load("cv_bridge", lambda module: module.CvBridge())
        # Under NumPy 2 some builds import with only a complaint, and fail on the first image.
        _load("cv_bridge", lambda _: self.unpack(_tight(np.zeros((2, 2), np.uint16), "16UC1")))

    def unpack(self, message: Message) -> NDArray[Any]:
        view = decoding.unpack(message)
        is_yuv = view.shape[2:] == (2,)
        if is_yuv or not (view.flags.c_contiguous and view.dtype.isnative):
            # Some releases ignore `step`, fail to swap bytes, or know no YUV names.
            message = _tight(view, "8UC2" if is_yuv else message.encoding)
        return np.asarray(self._bridge.imgmsg_to_cv2(message))


class StockIntake(StockDecoder):
    def __init__(self) -> None:
        super().__init__()
        self._filters, self._tf2 = _load("message_filters"), _load("tf2_ros")
        self._buffer = self._tf2.Buffer()
        self._static: dict[str, Message] = {}

    def pairer(self, max_skew_ns: int, paired: Paired) -> AddImage:
        inputs = [self._filters.SimpleFilter(), self._filters.SimpleFilter()]
        # Its limit is exclusive, and ours is not.
        slop = (max_skew_ns + 1.5) / NS
        self._filters.ApproximateTimeSynchronizer(inputs, QUEUE_LENGTH, slop).registerCallback(
            paired
        )
        return lambda stream, message: inputs[stream].signalMessage(message)

    def add_transform(self, stamped: Message, *, static: bool) -> None:
        stamped = _normalised(stamped)
        if static:
            self._static[child_of(stamped)] = stamped
        add = self._buffer.set_transform_static if static else self._buffer.set_transform
        add(stamped, _AUTHORITY)

    def lookup(self, target: str, source: str, stamp_ns: int) -> Pose:
        # To tf2 a stamp of 0 means the latest transform, which is never a substitute.
        stamp = Time(nanoseconds=max(stamp_ns, 1))
        try:
            return pose_of(self._buffer.lookup_transform(target, source, stamp).transform)
        except self._tf2.TransformException as error:
            raise MissingTransformError(
                f"no transform from {source!r} to {target!r} at {stamp_ns / NS:.3f} s: {error}"
            ) from error

    def forget_motion(self) -> None:
        # Whether `clear` keeps static transforms depends on tf2's release.
        self._buffer = self._tf2.Buffer()
        for stamped in self._static.values():
            self._buffer.set_transform_static(stamped, _AUTHORITY)


def _normalised(stamped: Message) -> Message:
    """tf2 drops a quaternion that was typed with few digits, and uses a better one as it is."""
    q = stamped.transform.rotation
    if abs((norm := math.hypot(q.x, q.y, q.z, q.w)) - 1) > 1e-6:
        stamped = deepcopy(stamped)
        stamped.transform.rotation = type(q)(x=q.x / norm, y=q.y / norm, z=q.z / norm, w=q.w / norm)
    return stamped


def _tight(pixels: NDArray[Any], encoding: str) -> Image:
    native = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    return Image(
        height=len(native),
        width=native.shape[1],
        encoding=encoding,
        is_bigendian=int(sys.byteorder == "big"),
        step=native.strides[0],
        data=as_bytes(native),
    )


def _load(name: str, use: Any = lambda module: module) -> Any:
    try:
        return use(importlib.import_module(name))
    except (ImportError, AttributeError, KeyError, SystemError) as error:
        raise InputError(
            f"intake 'stock' needs {name}, which is missing or does not work with NumPy "
            f"{np.__version__} ({error}). Install it, or use intake:=builtin."
        ) from error
