"""Running the close reader on any windows, of any images."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, NamedArrays, Pixels, Rows
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.core.reader_config import WINDOWS_A_BATCH, Window
from tea_perception.models.backends import Graph
from tea_perception.reading.keypoints import Keypoints
from tea_perception.reading.window import WindowCodec


@dataclass(frozen=True)
class Readings(Rows):
    """What N windows show."""

    score: Floats
    """(N,) how sure it is that the window is on a shoot, and that its points are that shoot's."""
    grade_probabilities: Floats
    """(N, 4), for the leaves that the picture shows."""
    keypoints: Keypoints

    @classmethod
    def empty(cls) -> "Readings":
        each = np.empty((0, len(KEYPOINTS)))
        points = Keypoints(np.empty((0, len(KEYPOINTS), 2)), each, each, each)
        return cls(np.empty(0), np.empty((0, len(GRADES))), points)


class Reader:
    def __init__(
        self, graph: Graph, window: Window, threads: int = 1, batch: int = WINDOWS_A_BATCH
    ) -> None:
        self._graph, self.codec, self._batch = graph, WindowCodec(window), batch
        # The reader's layers are too small to share, so each thread takes its own windows.
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map

    def __call__(
        self, images: Sequence[Pixels], ends_xy: Floats, least_px: Floats, mirrored: bool = False
    ) -> Readings:
        """Read a window in each of N RGB images, which may be the same one.

        `ends_xy` (N, 2, 2) and `least_px` (N,) place the windows; see `WindowCodec.place`.
        A `mirrored` window gives a second opinion, whose points are still those of the image.
        """
        if not len(images):
            return Readings.empty()
        matrices = self.codec.place(ends_xy, least_px)
        if mirrored:
            matrices = self.codec.mirrored(matrices)

        def run(first: int) -> NamedArrays:
            rows = range(first, min(first + self._batch, len(images)))
            windows = [self.codec.cut(images[row], matrices[row]) for row in rows]
            return self._graph.run({"rgb": np.stack(windows)})

        runs = list(self._map(run, range(0, len(images), self._batch)))
        read = {name: np.concatenate([run[name] for run in runs]).astype(float) for name in runs[0]}
        points = self.codec.decode(
            read["keypoints_xyz"], read["visible"], read["spread_px"], matrices
        )
        return Readings(read["score"], read["grade_probabilities"], points)
