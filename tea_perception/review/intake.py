"""Adding a source to a review. What is there already is told by its content, and passed over."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError, InputErrors
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.detection.tiles import MAX_READINGS, detect_photograph
from tea_perception.frames.frame import Frame
from tea_perception.pipeline import Pipeline
from tea_perception.review.folder import Review, Search
from tea_perception.review.searching import search_views
from tea_perception.review.tracks import search_tracks
from tea_perception.settings import Settings
from tea_perception.sources.views import PictureViews, View, frame_views

_DIGESTED_BYTES = 2**24
"""A video is told by its start."""


class Intake:
    def __init__(self, review: Review, settings: Settings, every_s: float, size_px: int) -> None:
        """With `size_px`, a picture's long side is scaled to that, and not as `detect` would."""
        self._review, self._settings = review, settings
        self._every_s, self._size_px = every_s, size_px

    def add_files(self, paths: list[Path]) -> list[str]:
        """Add photographs and videos, one by one. Return the faults of the unreadable ones."""
        faults = []
        for number, path in enumerate(tqdm(paths, "searching", disable=None, leave=False)):
            try:
                with path.open("rb") as file:
                    content = file.read(_DIGESTED_BYTES)
                self._add_views(content, PictureViews([path], self._every_s), (number, len(paths)))
            except (InputErrors, FileNotFoundError, IsADirectoryError, PermissionError) as error:
                faults.append(str(error))
        if len(faults) == len(paths):
            raise InputErrors(faults)
        return faults

    def add_recording(self, source: Path, frames: Iterator[Frame]) -> None:
        if (first := next(frames, None)) is None:
            raise InputError(f"{source} holds no frames")
        content = first.rgb.tobytes() + str(first.stamp_ns).encode()
        shown = tqdm(chain([first], frames), "searching", unit=" frames", disable=None, leave=False)
        if (settings := self._settings).target_frame:
            self._add(content, lambda *own: search_tracks(source, shown, Pipeline(settings), *own))
        else:
            self._add_views(content, frame_views(source, shown, self._every_s), (0, 1))
        shown.close()

    def _add_views(self, content: bytes, views: Iterable[View], place: tuple[int, int]) -> None:
        def search(scratch: Path, rng: np.random.Generator) -> Search:
            threshold = self._settings.threshold or self._detector.info.threshold
            return search_views(views, self._detect, threshold, scratch, place, rng)

        self._add(content, search)

    def _add(self, content: bytes, search: Callable[[Path, np.random.Generator], Search]) -> None:
        digest = hashlib.sha256(content).hexdigest()
        if not self._review.has_source(digest):
            with TemporaryDirectory(prefix=".", dir=self._review.folder) as scratch:
                found = search(Path(scratch), np.random.default_rng(int(digest, 16)))
                self._review.add_source(digest, found)

    def _detect(self, rgb: Pixels, threshold: float) -> Shoots:
        if self._size_px:
            return self._detector(rgb, threshold, self._size_px / max(rgb.shape[:2]))
        return detect_photograph(self._detector, rgb, threshold)

    @cached_property
    def _detector(self) -> Detector:
        settings = self._settings
        detector = Detector(settings.model, settings.device, settings.threads, MAX_READINGS)
        if "keypoints" not in detector.info.trained_heads:
            raise InputError(f"{settings.model} was never taught keypoints, which `review` shows")
        return detector
