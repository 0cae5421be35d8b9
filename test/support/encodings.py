"""One colour and one depth image in every encoding, packed without the package's decoder."""

import io
import struct
from dataclasses import replace

import numpy as np
from PIL import Image

from tea_perception.streams.decoding import decode_colour, decode_depth
from tea_perception.streams.encoding import TYPES, header, image

HEAD = header(1, "camera_optical")
# Smooth and the same in each pair of columns, so that lossy encodings can come close.
RGB = np.repeat(np.mgrid[:16, :12, :3].T.dot([2, 3, 60]).T + 30, 2, 1).astype(np.uint8)
MILLIMETRES = np.random.default_rng(0).integers(100, 2000, (16, 24)).astype(np.uint16)
MILLIMETRES[3, 4] = 0
METRES = MILLIMETRES / 1000


def padded(message):
    rows = np.pad(message.data.reshape(message.height, -1), ((0, 0), (0, 8)), constant_values=7)
    return replace(message, data=rows.ravel(), step=message.step + 8)


def compressed(codec, pixels, kind, prefix=b""):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, quality=98, subsampling=0)
    data = np.frombuffer(prefix + file.getvalue(), np.uint8)
    return TYPES.types["sensor_msgs/msg/CompressedImage"](HEAD, codec, data)


def _yuyv():
    """ITU-R BT.601, studio range."""
    matrix = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
    y, u, v = np.moveaxis(RGB / 255 @ np.transpose(matrix) + (16, 128, 128), 2, 0)
    return np.dstack([y, np.where(np.arange(24) % 2, v, u)]).round().astype(np.uint8)


def _inverse_depth():
    a, b = 10100.0, -1009.0
    values = np.where(METRES > 0, a / METRES.clip(min=0.16) + b, 0).round().astype(np.uint16)
    return compressed("32FC1; compressedDepth png", values, "PNG", struct.pack("<iff", 0, a, b))


_ALPHA = np.full((16, 24), 255, np.uint8)
_FLOATS = np.where(METRES > 0, METRES, np.nan).astype(np.float32)
_COLOUR = {
    "rgb8": (image(HEAD, RGB, "rgb8"), 0),
    "bgr8": (image(HEAD, RGB[..., ::-1], "bgr8"), 0),
    "rgba8": (image(HEAD, np.dstack([RGB, _ALPHA]), "rgba8"), 0),
    "bgra8": (image(HEAD, np.dstack([RGB[..., ::-1], _ALPHA]), "bgra8"), 0),
    "padded rgb8": (padded(image(HEAD, RGB, "rgb8")), 0),
    "yuyv": (image(HEAD, _yuyv(), "yuv422_yuy2"), 2),
    "uyvy": (image(HEAD, _yuyv()[..., ::-1], "yuv422"), 2),
    "png": (compressed("rgb8; png compressed bgr8", RGB, "PNG"), 0),
    "jpeg": (compressed("jpeg", RGB, "JPEG"), 4),
}
_DEPTH = {
    "16UC1": image(HEAD, MILLIMETRES, "16UC1"),
    "mono16": image(HEAD, MILLIMETRES, "mono16"),
    "32FC1": image(HEAD, _FLOATS, "32FC1"),
    "padded 16UC1": padded(image(HEAD, MILLIMETRES, "16UC1")),
    "big-endian 16UC1": replace(image(HEAD, MILLIMETRES.astype(">u2"), "16UC1"), is_bigendian=1),
    "big-endian 32FC1": replace(image(HEAD, _FLOATS.astype(">f4"), "32FC1"), is_bigendian=1),
    "compressedDepth": compressed("16UC1; compressedDepth", MILLIMETRES, "PNG", bytes(12)),
}
CASES = {
    **{name: (decode_colour, message, RGB, slack) for name, (message, slack) in _COLOUR.items()},
    **{name: (decode_depth, message, METRES, 1e-6) for name, message in _DEPTH.items()},
    "inverse depth": (decode_depth, _inverse_depth(), METRES.clip(min=0.16) * (METRES > 0), 3e-4),
}
"""The decoder, the message, the right answer and how near it must be."""
