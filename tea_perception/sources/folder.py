"""A frame folder: `color/`, `depth/` and `camera_info.yaml`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.files import in_number_order
from tea_perception.frames.camera import MAX_FRAME_PIXELS
from tea_perception.frames.depth_units import to_metres
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.image_files import images_in, open_image, read_rgb
from tea_perception.settings import Settings
from tea_perception.sources.calibration_files import read_calibration

FOLDER_FRAME_ID = "camera_color_optical_frame"
FOLDER_RATE_HZ = 30
STREAM_FOLDERS = ("color", "depth")


def is_frame_folder(path: Path) -> bool:
    return any((path / name).exists() for name in (*STREAM_FOLDERS, "camera_info.yaml"))


def read_folder(folder: Path, settings: Settings) -> Iterator[Frame]:
    if frame := settings.target_frame or settings.reach_frame:
        raise InputError(f"{folder} is a frame folder, which has no transform to {frame!r}")
    camera = read_calibration(folder / "camera_info.yaml", rectified=settings.rectified == "true")
    colours = in_number_order(images_in(folder / "color"))
    if not colours:
        raise InputError(f"{folder / 'color'} holds no images")
    depths = {path.stem: path for path in images_in(folder / "depth")}
    if lonely := next((path for path in colours if path.stem not in depths), None):
        raise InputError(f"{lonely} has no depth image {folder / 'depth' / lonely.stem}.png")
    for index, path in enumerate(colours):
        try:
            rgb = read_rgb(path, MAX_FRAME_PIXELS)
            depth = open_image(depths[path.stem], MAX_FRAME_PIXELS)
            # Older Pillows open a 16-bit PNG as 32-bit.
            depth_m = to_metres(np.asarray(depth, np.uint16 if depth.mode == "I" else None))
            yield Frame(rgb, depth_m, camera, index * NS // FOLDER_RATE_HZ, FOLDER_FRAME_ID)
        except InputError as error:
            raise InputError(f"{folder}, frame {path.stem}: {error}") from error
