"""Reading the frames of a video."""

import logging
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError
from tea_perception.frames.image_files import MAX_PHOTOGRAPH_PIXELS

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".3gp", ".mpg", ".wmv")
_USUAL_RATE_HZ = 30
_log = logging.getLogger(__name__)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def read_video(path: Path) -> Iterator[tuple[float, Pixels]]:
    """Yield each frame's time in seconds, and its (H, W, 3) RGB, upright as a player shows it."""
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    # An absolute path cannot be taken for a URL.
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        if width * height > MAX_PHOTOGRAPH_PIXELS:
            raise InputError(f"{path} is over the limit of {MAX_PHOTOGRAPH_PIXELS:,} pixels")
        # Older OpenCVs give the last frames of some codecs a time of 0, so go by the mean rate.
        rate_hz = video.get(cv2.CAP_PROP_FPS) or _USUAL_RATE_HZ
        for number in count():
            found, bgr = video.read()
            if not found:
                _check_end(path, number, video.get(cv2.CAP_PROP_FRAME_COUNT))
                return
            yield number / rate_hz, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    finally:
        video.release()


def _check_end(path: Path, read: int, stated: float) -> None:
    if not read:
        raise InputError(f"{path} is not a readable video: it is damaged, or of an unknown codec")
    # Some containers only estimate their count.
    if read < 0.9 * stated:
        _log.warning("%s is cut short or damaged: it gave %d of %d frames", path, read, stated)
