"""Random training crops: any scale, turn and light, with mosaic and pasted shoots."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.arrays import Bools, Floats, Ints, Pixels, Rows
from tea_perception.frames.image_files import read_rgb
from tea_perception.grades import KEYPOINTS
from tea_perception.training.labels import Label, LabelledImage
from tea_perception.training.photometry import relight

OUTLINE_POINTS = 48
SCALE_RANGE = (0.45, 1.7)
"""Round the size at which the network meets an image: shoots of about 10 to 280 px."""
UPRIGHT_SHARE = 0.6
"""Of crops from simulated images. In a picker's view "up" tells tip from base."""


@dataclass(frozen=True)
class Marks(Rows):
    """The labels of N shoots, in a form that survives any affine map."""

    outlines: Floats  # (N, OUTLINE_POINTS, 2)
    grade: Ints
    share: Floats
    keypoints: Floats  # (N, 5, 4), as in `Label`
    has_mask: Bools

    @property
    def xyxy(self) -> Floats:
        return np.concatenate([self.outlines.min(1), self.outlines.max(1)], 1)

    def moved(self, matrix: Floats, window_xyxy: Sequence[float]) -> "Marks":
        """Apply a (2, 3) similarity, and keep what then lies in the window."""
        outlines = self.outlines @ matrix[:, :2].T + matrix[:, 2]
        inside = ((outlines >= window_xyxy[:2]) & (outlines <= window_xyxy[2:])).all(2)
        # Points outside collapse onto one inside, so that the box fits what is left.
        anchor = outlines[np.arange(len(outlines)), inside.argmax(1)]
        outlines = np.where(inside[..., None], outlines, anchor[:, None])
        keypoints = self.keypoints.copy()
        keypoints[..., :2] = keypoints[..., :2] @ matrix[:, :2].T + matrix[:, 2]
        keypoints[..., 2] *= np.hypot(*matrix[0, :2])
        xy = keypoints[..., :2]
        keypoints[..., 3] *= ((xy >= window_xyxy[:2]) & (xy <= window_xyxy[2:])).all(2)
        marks = Marks(outlines, self.grade, self.share * inside.mean(1), keypoints, self.has_mask)
        return marks[inside.sum(1) > 1]


class Photograph:
    """A labelled image in memory, with its mask as a fourth channel."""

    def __init__(self, image: LabelledImage, input_width: int) -> None:
        rgb = read_rgb(image.path)
        mask = np.zeros(rgb.shape[:2], np.uint8)
        for label in image.labels:
            for polygon in label.polygons:
                cv2.fillPoly(mask, [np.round((polygon - 0.5) * 8).astype(np.int32)], 255, shift=3)
        self.size_xy = np.array(rgb.shape[1::-1])
        self.scale = input_width / max(self.size_xy)
        self.marks = _marks(image.labels)
        self.upright = bool(np.isfinite(self.marks.keypoints[..., 2]).any())
        self._levels = [np.dstack([rgb, mask])]
        while max(self._levels[-1].shape) > input_width * 0.75:
            self._levels.append(
                cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )

    def random_view(self, rng: np.random.Generator) -> Floats:
        """Return a (2, 2) scale, turn and perhaps mirror."""
        scale = self.scale * np.exp(
            rng.triangular(np.log(SCALE_RANGE[0]), 0, np.log(SCALE_RANGE[1]))
        )
        upright = self.upright and rng.random() < UPRIGHT_SHARE
        angle = rng.normal(0, 0.2) if upright else rng.uniform(-np.pi, np.pi)
        cos, sin = np.cos(angle), np.sin(angle)
        return scale * np.array([[cos, -sin], [sin, cos]]) * [rng.choice([-1, 1]), 1]

    def warp(self, matrix: Floats, size_xy: tuple[int, int]) -> Pixels:
        """Return the RGBA image under a (2, 3) similarity, from a level that does not alias."""
        level = int(np.clip(0.35 - np.log2(np.hypot(*matrix[0, :2])), 0, len(self._levels) - 1))
        linear = matrix[:, :2] * 2**level
        # OpenCV puts the origin at the first pixel's centre, and labels put it at the corner.
        shifted = np.column_stack([linear, matrix[:, 2] + linear.sum(1) / 2 - 0.5])
        return cv2.warpAffine(self._levels[level], shifted, size_xy, borderValue=(114, 114, 114, 0))


@dataclass(frozen=True)
class Cropper:
    """Draws square crops from data sets, each with its own share of the draws."""

    data_sets: Sequence[Sequence[Photograph]]
    shares: Sequence[float]
    size: int
    mosaic: float
    paste: float

    def crop(self, rng: np.random.Generator) -> tuple[Pixels, Floats, Marks]:
        """Return RGB, the mask at half size (NaN where unknown) and the labels."""
        size = self.size
        windows = [(0, 0, size, size)]
        if rng.random() < self.mosaic:
            x, y = (int(v) for v in rng.integers(size // 4, 3 * size // 4, 2))
            windows = [(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)]
        canvas = np.empty((size, size, 4), np.uint8)
        marks = Marks.join([self._fill(canvas, window, rng) for window in windows])
        if rng.random() < self.paste:
            for _ in range(rng.integers(1, 6)):
                marks = self._paste(canvas, marks, rng)
        alpha = cv2.extractChannel(canvas, 3)
        mask = cv2.resize(alpha, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) / np.float32(
            255
        )
        for x1, y1, x2, y2 in (marks.xyxy[~marks.has_mask] / 2).astype(int):
            mask[y1 : y2 + 1, x1 : x2 + 1] = np.nan
        return relight(cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB), rng), mask, marks

    def _choose(self, rng: np.random.Generator) -> Photograph:
        photographs = self.data_sets[rng.choice(len(self.data_sets), p=self.shares)]
        return photographs[rng.integers(len(photographs))]

    def _fill(
        self, canvas: Pixels, window: tuple[int, int, int, int], rng: np.random.Generator
    ) -> Marks:
        x1, y1, x2, y2 = window
        photograph = self._choose(rng)
        view = photograph.random_view(rng)
        half = np.array([x2 - x1, y2 - y1]) / 2
        margin = np.minimum(0.8 * half.mean() / np.hypot(*view[0]), photograph.size_xy / 2)
        centre = rng.uniform(margin, photograph.size_xy - margin)
        matrix = np.column_stack([view, half - view @ centre])
        canvas[y1:y2, x1:x2] = photograph.warp(matrix, (x2 - x1, y2 - y1))
        matrix[:, 2] += (x1, y1)
        return photograph.marks.moved(matrix, window)

    def _paste(self, canvas: Pixels, marks: Marks, rng: np.random.Generator) -> Marks:
        """Put one whole shoot on a free part of the canvas, so that no backdrop gives it away."""
        photograph = self._choose(rng)
        source = photograph.marks
        whole = np.flatnonzero(
            source.has_mask & (source.share > 0.9) & (_overlaps(source.xyxy, source.xyxy) == 1)
        )
        if not len(whole):
            return marks
        shoot = source[rng.choice(whole, 1)]
        view = photograph.random_view(rng)
        turned = shoot.outlines[0] @ view.T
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
        return Marks.join([marks, shoot.moved(np.column_stack([view, corner - low]), box.tolist())])


def _overlaps(a: Floats, b: Floats) -> Ints:
    """Count, for each box of `a`, the boxes of `b` that cover a fair part of either."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    smaller = np.minimum((a[:, 2:] - a[:, :2]).prod(1)[:, None], (b[:, 2:] - b[:, :2]).prod(1))
    return (sides.clip(min=0).prod(2) > 0.15 * smaller).sum(1)


def _marks(labels: Sequence[Label]) -> Marks:
    return Marks(
        outlines=np.reshape([_outline(label) for label in labels], (-1, OUTLINE_POINTS, 2)),
        grade=np.array([label.grade for label in labels], int),
        share=np.array([label.share for label in labels], float),
        keypoints=np.reshape([label.keypoints for label in labels], (-1, len(KEYPOINTS), 4)),
        has_mask=np.array([bool(label.polygons) for label in labels], bool),
    )


def _outline(label: Label) -> Floats:
    """Return points spread along the shoot's edge, its extreme ones among them."""
    if not label.polygons:
        # A turned box would grow by up to 41%; the ellipse in it is the better guess.
        angle = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
        half = (label.xyxy[2:] - label.xyxy[:2]) / 2
        return label.xyxy[:2] + half + half * np.column_stack([np.cos(angle), np.sin(angle)])
    corners = np.concatenate(label.polygons)
    angle = np.linspace(0, 2 * np.pi, OUTLINE_POINTS // 3, endpoint=False)
    extremes = corners[(corners @ np.stack([np.cos(angle), np.sin(angle)])).argmax(0)]
    ring = max(label.polygons, key=len)
    ring = np.concatenate([ring, ring[:1]])
    along = np.concatenate([[0], np.linalg.norm(np.diff(ring, axis=0), axis=1).cumsum()])
    at = np.linspace(0, along[-1], OUTLINE_POINTS - len(extremes), endpoint=False)
    spread = np.column_stack([np.interp(at, along, ring[:, 0]), np.interp(at, along, ring[:, 1])])
    return np.concatenate([extremes, spread])
