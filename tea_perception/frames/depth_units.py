"""Depth units (REP 118): integers are millimetres, floats are metres, and 0 is no reading."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError

MILLIMETRE = 0.001


def to_metres(depth: NDArray[Any]) -> Floats:
    if depth.ndim == 2 and depth.dtype.kind == "f":
        return depth.astype(np.float32, copy=False)
    if depth.ndim == 2 and depth.dtype.kind == "u" and depth.dtype.itemsize == 2:
        return np.multiply(depth, MILLIMETRE, dtype=np.float32)
    raise InputError(
        f"depth must be one channel of 16-bit millimetres or float metres, not {depth.shape} "
        f"{depth.dtype}. A colourised or 8-bit depth picture has lost its measurements."
    )


def to_millimetres(depth_m: Floats) -> NDArray[np.uint16]:
    rounded = np.round(depth_m / MILLIMETRE)
    return np.where((rounded > 0) & (rounded < 2**16), rounded, 0).astype(np.uint16)
