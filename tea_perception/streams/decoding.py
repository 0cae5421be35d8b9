"""From `Image` and `CompressedImage` messages to RGB and metres."""

import io
import struct
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.errors import InputError
from tea_perception.frames.camera import MAX_FRAME_PIXELS
from tea_perception.frames.depth_units import to_metres
from tea_perception.streams.messages import Message
from tea_perception.streams.topics import COLOUR, DEPTH

Unpack = Callable[[Message], NDArray[Any]]
"""Turns a checked `Image` into an array in the message's own encoding."""

_COLOUR = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    # OpenCV names a mosaic after its second row.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}
_DEPTH = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_DEPTH_HEADER = struct.Struct("<iff")


def unpack(message: Message) -> NDArray[Any]:
    """Return a view of the message's pixels, without a copy."""
    pixel = _pixel_type(message)
    shape, strides = (message.height, message.width), (message.step, pixel.itemsize)
    return np.ndarray(shape, pixel, message.data, strides=strides)


def decode_colour(message: Message, unpack: Unpack = unpack) -> Pixels:
    """Return (H, W, 3) RGB."""
    if hasattr(message, "format"):
        return _decompress_colour(message)
    _check(message, "colour", list(_COLOUR))
    conversion = _COLOUR[message.encoding][1]
    return unpack(message) if conversion is None else cv2.cvtColor(unpack(message), conversion)


def decode_depth(message: Message, unpack: Unpack = unpack) -> Floats:
    """Return (H, W) metres."""
    if not hasattr(message, "format"):
        _check(message, "depth", list(_DEPTH))
        return to_metres(unpack(message))
    data = bytes(message.data)
    if "compressedDepth" not in message.format:
        return to_metres(_decompress(data, message.format, cv2.IMREAD_UNCHANGED))
    values = _decompress(data[_DEPTH_HEADER.size :], message.format, cv2.IMREAD_UNCHANGED)
    if not message.format.startswith("32FC1"):
        return to_metres(values)
    # Floats travel as quantised inverse depth.
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return to_metres(np.where(values > 0, a / (values.astype(np.float32) - b), np.nan))


def stream_of(message: Message) -> int | None:
    """Return whether an image's encoding is one of colour or of depth, or None if neither."""
    if not hasattr(message, "format"):
        return (
            DEPTH if message.encoding in _DEPTH else COLOUR if message.encoding in _COLOUR else None
        )
    if "compressedDepth" in message.format or _source_encoding(message) in _DEPTH:
        return DEPTH
    try:
        pixels = _decompress(bytes(message.data), message.format, cv2.IMREAD_UNCHANGED)
    except InputError:
        return None
    if _source_encoding(message) in _COLOUR or (pixels.ndim == 3 and not _was_grey(message)):
        return COLOUR
    return DEPTH if pixels.dtype == np.uint16 else None


def _decompress_colour(message: Message) -> Pixels:
    pixels = _decompress(bytes(message.data), message.format, cv2.IMREAD_ANYCOLOR)
    if pixels.ndim == 3 and not _was_grey(message):
        # image_transport hands the codec BGR, unless the format says otherwise.
        as_sent = "compressed rgb8" in message.format
        return pixels if as_sent else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    channels, conversion = _COLOUR.get(_source_encoding(message).replace("16", "8"), (0, None))
    if channels != 1 or conversion is None:
        raise InputError(
            f"the colour image, of format {message.format!r}, is grey, or Bayer of no stated "
            "pattern. Shoots are found by their colour: use the camera's colour topic."
        )
    return cv2.cvtColor(pixels, conversion)


def _source_encoding(message: Message) -> str:
    """image_transport starts a format with the encoding of the raw image."""
    return str(message.format).partition(";")[0].strip()


def _was_grey(message: Message) -> bool:
    return _source_encoding(message).startswith(("mono", "8UC1", "16UC1"))


def _pixel_type(message: Message) -> "np.dtype[Any]":
    if message.encoding in _COLOUR:
        channels = _COLOUR[message.encoding][0]
        return np.dtype((np.uint8, (channels,) if channels > 1 else ()))
    return np.dtype((">" if message.is_bigendian else "<") + _DEPTH[message.encoding])


def _check(message: Message, stream: str, encodings: list[str]) -> None:
    if message.encoding not in encodings:
        raise InputError(
            f"the {stream} image has encoding {message.encoding!r}; use one of "
            f"{', '.join(encodings)}. Is the right topic mapped to it?"
        )
    size = f"{message.width}×{message.height}"
    if not 0 < message.width * message.height <= MAX_FRAME_PIXELS:
        raise InputError(f"the {stream} image is {size}; the limit is {MAX_FRAME_PIXELS:,} pixels")
    pixel = _pixel_type(message)
    if pixel.shape == (2,) and message.width % 2:
        raise InputError(f"a {message.encoding} image needs an even width, but this is {size}")
    if message.step < message.width * pixel.itemsize or (
        len(message.data) < message.step * message.height
    ):
        raise InputError(
            f"the {stream} image is cut short: {len(message.data)} bytes in rows of "
            f"{message.step} cannot hold {size} of {message.encoding}"
        )


def _decompress(data: bytes, codec: str, flags: int) -> NDArray[Any]:
    problem = InputError(
        f"a compressed image of format {codec!r} is damaged, too large, or neither JPEG nor PNG"
    )
    try:
        # Pillow reads the size from the header alone, before anything is allocated.
        width, height = Image.open(io.BytesIO(data), formats=("JPEG", "PNG")).size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise problem from error
    if width * height > MAX_FRAME_PIXELS:
        raise problem
    flags |= cv2.IMREAD_IGNORE_ORIENTATION
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise problem
    return image
