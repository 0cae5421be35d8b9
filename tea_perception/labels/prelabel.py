"""Photographs or sampled frames with a model's boxes beside them, for a person to correct."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.detection.detector import Detector
from tea_perception.detection.tiles import detect_photograph
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.image_files import read_rgb, write_rgb
from tea_perception.labels.formats import labelme


def sample_frames(frames: Iterable[Frame], every_s: float, folder: Path) -> Iterator[Path]:
    """Save a frame every so often, and yield its path."""
    if not 0 <= every_s <= 86_400:
        raise InputError(f"--every must be from 0 to 86,400 seconds, not {every_s}")
    last_ns = None
    for number, frame in enumerate(frames):
        if last_ns is None or abs(frame.stamp_ns - last_ns) >= every_s * NS:
            last_ns, path = frame.stamp_ns, folder / f"frame_{number:06}.png"
            write_rgb(path, frame.rgb)
            yield path


def copy_photographs(photographs: Iterable[Path], folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for path in photographs:
        if (folder / path.name).with_suffix(".json").exists():
            raise InputError(f"{path} would share its label file with another photograph")
        yield Path(shutil.copyfile(path, folder / path.name))


def prelabel(images: Iterable[Path], detector: Detector, threshold: float) -> int:
    """Write a LabelMe file beside each image, and return how many there were."""
    count = 0
    for path in images:
        rgb = read_rgb(path)
        shoots = detect_photograph(detector, rgb, threshold)
        labelme.write_labels(path, (rgb.shape[1], rgb.shape[0]), shoots)
        count += 1
    return count
