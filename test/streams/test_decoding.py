from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.encodings import CASES, HEAD, RGB, compressed
from support.scenes import view
from tea_perception import InputError
from tea_perception.streams.decoding import decode_colour, decode_depth
from tea_perception.streams.encoding import image, messages_of


@pytest.mark.parametrize("name", CASES)
def test_every_encoding_gives_the_pixels_that_were_sent(name):
    decode, message, wanted, tolerance = CASES[name]
    np.testing.assert_allclose(np.nan_to_num(decode(message).astype(float)), wanted, atol=tolerance)


@pytest.mark.parametrize(
    ("decode", "message", "words"),
    [
        (decode_colour, replace(CASES["rgb8"][1], data=np.zeros(9, np.uint8)), "cut short"),
        (decode_colour, replace(CASES["rgb8"][1], width=10**5, height=10**5), "the limit is"),
        (decode_colour, replace(CASES["png"][1], format="h264", data=RGB.ravel()), "'h264'"),
        (decode_colour, CASES["16UC1"][1], "'16UC1'"),
        (decode_depth, CASES["rgb8"][1], "'rgb8'"),
        (decode_depth, CASES["jpeg"][1], "lost its measurements"),
        (decode_depth, replace(CASES["png"][1], format="16UC1; compressedDepth rvl"), "rvl"),
    ],
)
def test_an_unusable_image_is_refused_by_name(decode, message, words):
    with pytest.raises(InputError, match=words):
        decode(message)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 5), st.booleans(), st.integers(0, 99))
def test_depth_of_any_shape_padding_and_byte_order_survives(rows, columns, pad, big, seed):
    millimetres = np.random.default_rng(seed).integers(0, 2**16, (rows, columns))
    packed = millimetres.astype(">u2" if big else "<u2")
    data = np.frombuffer(b"".join(row.tobytes() + bytes(pad) for row in packed), np.uint8)
    message = replace(image(HEAD, packed, "16UC1"), data=data, step=2 * columns + pad)
    found = decode_depth(replace(message, is_bigendian=int(big)))
    np.testing.assert_allclose(found, millimetres / 1000, rtol=1e-6)


@given(st.sampled_from(sorted(CASES)), st.integers(0, 400), st.binary(max_size=8), st.booleans())
def test_damaged_bytes_give_an_image_or_a_clear_error(name, at, noise, cut):
    decode, message, wanted, _ = CASES[name]
    data = message.data.tobytes()
    data = data[:at] + noise + (b"" if cut else data[at + len(noise) :])
    with suppress(InputError):
        assert decode(replace(message, data=np.frombuffer(data, np.uint8))).shape == wanted.shape


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colours_raw_or_compressed(pattern):
    channel = np.tile(np.reshape(["rgb".index(letter) for letter in pattern], (2, 2)), (8, 12))
    mosaic, name = np.take_along_axis(RGB, channel[..., None], 2)[..., 0], f"bayer_{pattern}8"
    for message in image(HEAD, mosaic, name), compressed(f"{name}; png compressed ", mosaic, "PNG"):
        np.testing.assert_allclose(decode_colour(message).astype(float), RGB, atol=8)


@pytest.mark.parametrize(
    ("codec", "channels"),
    [("mono8; jpeg compressed ", 0), ("jpeg", 0), ("mono8; jpeg compressed bgr8", [0] * 3)],
)
def test_compressed_grey_is_named(codec, channels):
    with pytest.raises(InputError, match="grey"):
        decode_colour(compressed(codec, RGB[..., channels], "JPEG"))


def test_float_depth_is_published_with_nan_where_there_is_none():
    frame = view()
    frame.depth_m[0, :5] = 0
    sent = dict(messages_of(frame, float_depth=True))["depth/image"].data.view(np.float32)
    assert np.flatnonzero(np.isnan(sent)).tolist() == [0, 1, 2, 3, 4] and not (sent == 0).any()
