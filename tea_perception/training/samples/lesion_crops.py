"""Random crops for the disease networks: any scale, turn and light, with mosaic and pasting."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Ints, Pixels
from tea_perception.core.boxes import box_area, box_overlap
from tea_perception.labels.marks import Marks
from tea_perception.training.samples.photographs import Photograph
from tea_perception.training.samples.photometry import relight

_AIMED_SHARE = 0.5
"""Of the views, which are placed to hold a chosen label."""
_WHOLE_SCALES = (0.8, 1.35)
_WHOLE_SHIFT = 0.06
_WHOLE_RELIT_SHARE = 0.3
"""Diseases differ by slight tints and specks, which relighting every view would hide."""


@dataclass(frozen=True)
class Cropper:
    """Draws square crops from data sets, each with its own share of the draws."""

    data_sets: Sequence[Sequence[Photograph]]
    shares: Sequence[float]
    size: int
    mosaic: float
    paste: float

    def crop(self, rng: np.random.Generator) -> tuple[Pixels, Marks]:
        """Return RGB and the labels."""
        size = self.size
        windows = [(0, 0, size, size)]
        if rng.random() < self.mosaic:
            x, y = (int(v) for v in rng.integers(size // 3, 2 * size // 3, 2))
            windows = [(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)]
        canvas = np.empty((size, size, 4), np.uint8)
        marks = Marks.join([self._fill(canvas, window, rng) for window in windows])
        if rng.random() < self.paste:
            for _ in range(rng.integers(1, 6)):
                marks = self._paste(canvas, marks, rng)
        return relight(cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB), rng), marks

    def _choose(self, rng: np.random.Generator) -> Photograph:
        photographs = self.data_sets[rng.choice(len(self.data_sets), p=self.shares)]
        return photographs[int(rng.integers(len(photographs)))]

    def _fill(
        self, canvas: Pixels, window: tuple[int, int, int, int], rng: np.random.Generator
    ) -> Marks:
        x1, y1, x2, y2 = window
        photograph = self._choose(rng)
        view = photograph.random_view(rng)
        half = np.array([x2 - x1, y2 - y1]) / 2
        aim = photograph.random_aim(rng) if rng.random() < _AIMED_SHARE else None
        if aim is None:
            margin = np.minimum(0.8 * half.mean() / np.hypot(*view[0]), photograph.size_xy / 2)
            centre = rng.uniform(margin, photograph.size_xy - margin)
        else:
            reach = half.min() / np.hypot(*view[0])
            margin = np.minimum(reach / 2, photograph.size_xy / 2)
            shift = rng.uniform(-1, 1, 2) * 0.8 * reach
            centre = (aim + shift).clip(margin, photograph.size_xy - margin)
        matrix = np.column_stack([view, half - view @ centre])
        canvas[y1:y2, x1:x2] = photograph.warp(matrix, (x2 - x1, y2 - y1))
        matrix[:, 2] += (x1, y1)
        return _moved(photograph.marks, matrix, window)

    def _paste(self, canvas: Pixels, marks: Marks, rng: np.random.Generator) -> Marks:
        """Put one whole object on a free part of the canvas, so that no backdrop gives it away."""
        photograph = self._choose(rng)
        source = photograph.marks
        whole = np.flatnonzero(
            source.has_mask & (source.share > 0.9) & (_overlaps(source.xyxy, source.xyxy) == 1)
        )
        if not len(whole):
            return marks
        lesion = source[rng.choice(whole, 1)]
        view = photograph.random_view(rng)
        turned = lesion.outlines[0] @ view.T
        low, size = turned.min(0) - 2, (np.ptp(turned, axis=0) + 5).astype(int)
        if size.max() >= self.size:
            return marks
        corner = rng.integers(0, self.size - size)
        box = np.concatenate([corner, corner + size])
        if _overlaps(box[None], marks.xyxy)[0]:
            return marks
        patch = photograph.warp(np.column_stack([view, -low]), (int(size[0]), int(size[1])))
        own = np.zeros(patch.shape[:2], np.uint8)
        cv2.fillConvexPoly(own, cv2.convexHull((turned - low).astype(np.int32)), 1)
        cover = (patch[..., 3] * cv2.dilate(own, np.ones((3, 3))))[..., None] / np.float32(255)
        patch[..., 3] = 255
        under = canvas[box[1] : box[3], box[0] : box[2]]
        under[:] = patch * cover + under * (1 - cover)
        return Marks.join(
            [marks, _moved(lesion, np.column_stack([view, corner - low]), box.tolist())]
        )


@dataclass(frozen=True)
class WholeViews:
    """Draws whole photographs for a classifier, since a crop could leave out the one lesion."""

    data_sets: Sequence[Sequence[Photograph]]
    shares: Sequence[float]
    size: int

    def crop(self, rng: np.random.Generator) -> tuple[Pixels, Marks]:
        """Return RGB and the photograph's one label."""
        photographs = self.data_sets[rng.choice(len(self.data_sets), p=self.shares)]
        photograph = photographs[int(rng.integers(len(photographs)))]
        view = photograph.random_view(rng, _WHOLE_SCALES)
        middle = self.size * (0.5 + rng.uniform(-_WHOLE_SHIFT, _WHOLE_SHIFT, 2))
        matrix = np.column_stack([view, middle - view @ photograph.size_xy / 2])
        rgba = photograph.warp(matrix, (self.size, self.size))
        rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
        if rng.random() < _WHOLE_RELIT_SHARE:
            rgb = relight(rgb, rng)
        return rgb, photograph.marks


def _moved(marks: Marks, matrix: Floats, window_xyxy: Sequence[float]) -> Marks:
    moved = marks.moved(matrix, np.array(window_xyxy))
    return moved[moved.share >= 0]


def _overlaps(a: Floats, b: Floats) -> Ints:
    """Count, for each box of `a`, the boxes of `b` that cover a fair part of either."""
    smaller = np.minimum(box_area(a)[:, None], box_area(b))
    return (box_overlap(a[:, None], b) > 0.15 * smaller).sum(1)
