"""A camera's calibration, as ROS, OpenCV and drivers save it."""

from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError
from tea_perception.core.yaml_files import read_mapping
from tea_perception.frames.camera import Camera
from tea_perception.streams.calibrations import camera_from, pinhole_of

_SHORT_NAMES = {
    "width": "image_width",
    "height": "image_height",
    "k": "camera_matrix",
    "d": "distortion_coefficients",
    "p": "projection_matrix",
    "cameramatrix": "camera_matrix",
    "distcoeffs": "distortion_coefficients",
    "dist_coeffs": "distortion_coefficients",
}
"""Those of an echoed `CameraInfo`, and of OpenCV's functions."""


def read_calibration(path: Path, *, rectified: bool = False) -> Camera:
    named = {str(key).lower(): value for key, value in read_mapping(path).items()}
    content = {_SHORT_NAMES.get(key, key): value for key, value in named.items()}
    try:
        size = int(content["image_width"]), int(content["image_height"])
        k = _numbers(content["camera_matrix"])
        if rectified:
            k = pinhole_of(_numbers(content.get("projection_matrix")), k)
            return camera_from(*size, k.tolist(), [], "plumb_bob")
        usual = "equidistant" if content.get("fisheye_model") else "plumb_bob"
        d = _numbers(content.get("distortion_coefficients"))
        return camera_from(
            *size, k.tolist(), d.tolist(), str(content.get("distortion_model", usual))
        )
    except KeyError as error:
        raise InputError(f"{path} is not a camera's calibration: it lacks {error}") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: {error}") from error


def _numbers(matrix: Any) -> Floats:
    rows = matrix["data"] if isinstance(matrix, dict) else matrix or []
    flat = (value for row in rows for value in (row if isinstance(row, list) else [row]))
    return np.array([float(value) for value in flat])
