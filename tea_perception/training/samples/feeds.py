"""Where a run's pictures come from: a data set, or a stream that is still being rendered."""

import itertools
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Ints
from tea_perception.core.errors import InputError
from tea_perception.frames.image_files import upright_size
from tea_perception.labels.labelled import LabelledImage
from tea_perception.labels.marks import Marks
from tea_perception.labels.pictures import Picture, pictures_in
from tea_perception.labels.sites import Sites
from tea_perception.training.samples.loading import picture_of
from tea_perception.training.samples.proposals import Proposals

LEVELS = 5
"""Of a picture's pyramid, in which each has half the sides of the last."""
_THREADS = 3
_ROTATED = 100
"""Images a turn, of a data set that does not fit into memory."""
_FRESH, _REVISITED = 200, 50
"""Pictures a turn, of a stream."""
_PATIENCE_S = 120


@dataclass(frozen=True)
class Entry:
    """All of a picture but its pixels."""

    sizes_xy: Ints
    """(LEVELS, 2)."""
    marks: Marks
    xyxy: Floats
    """The marks' boxes, worked out once."""
    sites: Sites
    simulated: bool


Packed = tuple[Entry, Ints]
"""With every level's pixels in one row: RGB and the flags, as one integer each."""


class Feed(Protocol):
    capacity_px: int

    def arrivals(self) -> Iterable[Packed]:
        """Return the pictures to hold from now on, in place of the oldest if there is no room."""


def packed(picture: Picture) -> Packed:
    levels = [cv2.merge([picture.rgb, picture.flags])]
    while len(levels) < LEVELS:
        height, width = (max(side // 2, 1) for side in levels[-1].shape[:2])
        even = levels[-1][: 2 * height, : 2 * width]
        levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        levels[-1][..., 3] = even[::2, ::2, 3]
    sizes_xy = np.array([level.shape[1::-1] for level in levels])
    pixels = np.concatenate([level.ravel() for level in levels]).view(np.int32)
    marks = replace(picture.marks, outlines=picture.marks.outlines.astype(np.float32))
    return Entry(sizes_xy, marks, marks.xyxy, picture.sites, picture.simulated), pixels


class DataSetFeed:
    """Holds all of a data set or, if it does not fit, goes round it."""

    def __init__(self, images: Sequence[LabelledImage], proposals: Proposals, most_px: int) -> None:
        self._images, self._proposals = images, proposals
        order = np.random.default_rng(0).permutation(len(images))
        sizes = np.array([np.prod(upright_size(images[row].path)) for row in order])
        sizes = sizes * 4 // 3 + LEVELS
        fitting = max(int(np.searchsorted(sizes.cumsum(), most_px)), 1)
        self.capacity_px = int(max(sizes[:fitting].sum(), sizes.max()))
        self._rows = itertools.cycle(order.tolist())
        later = min(_ROTATED, fitting) if fitting < len(images) else 0
        self._counts = itertools.chain([fitting], itertools.repeat(later))

    def arrivals(self) -> Iterable[Packed]:
        rows = list(itertools.islice(self._rows, next(self._counts)))
        with ThreadPoolExecutor(_THREADS) as pool:
            yield from pool.map(self._load, rows)

    def _load(self, row: int) -> Packed:
        return packed(picture_of(self._images[row], self._proposals[self._proposals.image == row]))


class StreamFeed:
    """Reads the files that `simulate --stream` writes, a turn ahead of their use."""

    def __init__(self, folder: Path, most_px: int) -> None:
        self._folder, self.capacity_px = folder, most_px
        self._seen: set[Path] = set()
        self._pool, self._rng = ThreadPoolExecutor(_THREADS), np.random.default_rng(0)
        deadline = time.monotonic() + _PATIENCE_S
        while not pictures_in(folder):
            if time.monotonic() > deadline:
                raise InputError(f"{folder} stays empty; fill it with `simulate --stream`")
            time.sleep(0.5)
        self._coming = self._requested()

    def arrivals(self) -> Iterable[Packed]:
        pictures = [future.result() for future in self._coming]
        self._coming = self._requested()
        return pictures

    def _requested(self) -> list[Future[Packed]]:
        def some(paths: set[Path], most: int) -> list[Path]:
            names = sorted(paths, key=str)
            return [names[row] for row in self._rng.permutation(len(names))[:most]]

        present = set(pictures_in(self._folder))
        paths = some(present - self._seen, _FRESH) + some(present & self._seen, _REVISITED)
        self._seen.update(paths)
        return [self._pool.submit(lambda p: packed(Picture.read(p)), path) for path in paths]
