"""A frame folder: `color/`, `depth/` and `camera_info.yaml`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.yaml_files import read_mapping
from tea_perception.frames.camera import Camera
from tea_perception.frames.depth_units import to_metres
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.image_files import images_in, open_image, read_rgb
from tea_perception.settings import Settings

FOLDER_FRAME_ID = "camera_color_optical_frame"
FOLDER_RATE_HZ = 30
STREAM_FOLDERS = ("color", "depth")


def is_frame_folder(path: Path) -> bool:
    return any((path / name).exists() for name in (*STREAM_FOLDERS, "camera_info.yaml"))


def read_folder(folder: Path, settings: Settings) -> Iterator[Frame]:
    if frame := settings.target_frame or settings.reach_frame:
        raise InputError(f"{folder} is a frame folder, which has no transform to {frame!r}")
    camera = read_calibration(folder / "camera_info.yaml")
    colours = images_in(folder / "color")
    if not colours:
        raise InputError(f"{folder / 'color'} holds no images")
    depths = {path.stem: path for path in images_in(folder / "depth")}
    if lonely := next((path for path in colours if path.stem not in depths), None):
        raise InputError(f"{lonely} has no depth image {folder / 'depth' / lonely.stem}.png")
    for index, path in enumerate(colours):
        rgb, depth = read_rgb(path), open_image(depths[path.stem])
        # Older Pillows open a 16-bit PNG as 32-bit.
        values = np.asarray(depth, np.uint16 if depth.mode == "I" else None)
        try:
            stamp_ns = index * NS // FOLDER_RATE_HZ
            yield Frame(rgb, to_metres(values), camera, stamp_ns, FOLDER_FRAME_ID)
        except InputError as error:
            raise InputError(f"{folder}, frame {path.stem}: {error}") from error


def read_calibration(path: Path) -> Camera:
    """Read the YAML that ROS's `camera_calibration` writes."""
    content = read_mapping(path)
    try:
        return Camera.from_calibration(
            int(content["image_width"]),
            int(content["image_height"]),
            [float(value) for value in content["camera_matrix"]["data"]],
            [float(v) for v in content.get("distortion_coefficients", {"data": []})["data"]],
            content.get("distortion_model", "plumb_bob"),
        )
    except KeyError as error:
        raise InputError(f"{path} is not a ROS calibration file: it lacks {error}") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: {error}") from error
