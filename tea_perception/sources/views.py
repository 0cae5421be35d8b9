"""Colour pictures from wherever they are kept: photographs, videos and recordings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError, InputErrors
from tea_perception.core.files import in_number_order
from tea_perception.frames.frame import Frame
from tea_perception.frames.image_files import IMAGE_SUFFIXES, images_in, read_rgb
from tea_perception.frames.video_files import VIDEO_SUFFIXES, is_video, read_video

_SUFFIXES = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)
_ROUNDING_S = 1e-6


@dataclass(frozen=True)
class View:
    source: Path
    rgb: Pixels
    number: int | None = None
    """Of the frame in its video or recording, from 0. A photograph has none."""

    @property
    def suffix(self) -> str:
        """What tells it from the other views of its source, in a file's name."""
        return "" if self.number is None else f"_{self.number:06}"


def find_pictures(paths: Iterable[Path]) -> list[Path]:
    """Return the files named, and the photographs and videos in the folders named."""
    found = []
    for path in paths:
        pictures = in_number_order(images_in(path, suffixes=_SUFFIXES)) if path.is_dir() else [path]
        if not pictures:
            raise InputError(f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)}) or videos")
        found += pictures
    return found


class PictureViews:
    """The views of some files. One that cannot be read costs none of the others."""

    def __init__(self, paths: list[Path], every_s: float) -> None:
        self._paths, self._every_s = paths, every_s
        self.failures: dict[Path, InputError] = {}

    def __iter__(self) -> Iterator[View]:
        for path in self._paths:
            try:
                if is_video(path):
                    yield from _sampled(path, read_video(path), self._every_s)
                else:
                    yield View(path, read_rgb(path))
            except InputError as error:
                self.failures[path] = error
        if self.failures.keys() == set(self._paths):
            raise InputErrors(map(str, self.failures.values()))


def frame_views(source: Path, frames: Iterable[Frame], every_s: float) -> Iterator[View]:
    return _sampled(source, ((frame.stamp, frame.rgb) for frame in frames), every_s)


def _sampled(source: Path, timed: Iterable[tuple[float, Pixels]], every_s: float) -> Iterator[View]:
    last_s = None
    for number, (time_s, rgb) in enumerate(timed):
        if last_s is None or abs(time_s - last_s) >= every_s - _ROUNDING_S:
            last_s = time_s
            yield View(source, rgb, number)
