"""Labelled images, ready to be cropped at any scale and turn."""

from collections.abc import Sequence

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.boxes import long_side
from tea_perception.detection.tiles import TILE_ABOVE_PX, TILE_PX
from tea_perception.frames.image_files import read_rgb, upright_size
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.reading.warping import halvings, warped
from tea_perception.reading.window import WindowCodec
from tea_perception.training.marks import Marks

SCALE_RANGE = (0.45, 1.7)
"""Round the size at which the network meets an image: shoots of about 10 to 280 px."""
SIMULATED_SCALE_RANGE = (0.55, 1.4)
"""These are rendered at every size already."""
UPRIGHT_SHARE = 0.4
"""Of crops from images whose tips are marked. In a picker's view "up" tells tip from base."""
_STEM_WIDTH, _LEAST_STEM_PX = 0.2, 5
"""In lengths of the bud or the internode, with its leaves' stalks."""
MAX_HELD_BYTES = 6_000_000_000
"""Images past this are read again for each crop."""


class Photograph:
    """Its mask is a fourth channel."""

    def __init__(self, image: LabelledImage, input_size: int, tiled: bool) -> None:
        self._image, self._input_size = image, input_size
        self.size_xy = np.array(upright_size(image.path))
        long_px = float(self.size_xy.max())
        if tiled and long_px > TILE_ABOVE_PX:
            # `detect` sees it both whole and in tiles, so aim between the two.
            long_px = (long_px * TILE_PX) ** 0.5
        self.scale = input_size / long_px
        self.marks = Marks.of(image.labels)
        self.simulated = bool(np.isfinite(self.marks.keypoints[..., 2]).any())
        tips = np.isfinite(self.marks.keypoints[:, 0, 0])
        self._pointed = self.simulated or 2 * tips.sum() > len(tips)
        self.held: dict[int, Pixels] = {}

    def random_aim(self, rng: np.random.Generator) -> tuple[Floats, float] | None:
        """Return a clear label's place and, if it is marked, its bud's length in pixels.

        Large buds are few, and so are favoured; as are long shoots, where no bud is marked.
        """
        clear = self.marks[(self.marks.share > 0.5) & (self.marks.keypoints[:, :2, 3] != 0).all(1)]
        if not len(clear):
            return None
        tip, base = clear.keypoints[:, :2, :2].swapaxes(0, 1)
        bud_px = np.nan_to_num(length(tip - base))
        weight = bud_px + 1 if bud_px.any() else long_side(clear.xyxy) ** 2 + 1
        row = rng.choice(len(clear), p=weight / weight.sum())
        xy = (
            (tip[row] + 2 * base[row]) / 3 if bud_px[row] else clear.xyxy[row].reshape(2, 2).mean(0)
        )
        return xy, bud_px[row]

    def read_levels(self) -> dict[int, Pixels]:
        """Return the image halved so many times, for each number that a crop can need."""
        rgb = read_rgb(self._image.path)
        mask = np.zeros(rgb.shape[:2], np.uint8)
        for label in self._image.labels:
            for polygon in label.polygons:
                cv2.fillPoly(mask, [np.round((polygon - 0.5) * 8).astype(np.int32)], 255, shift=3)
            if not label.polygons:
                _draw_stem(mask, label)
        levels = [np.dstack([rgb, mask])]
        while max(levels[-1].shape) > self._input_size * 0.75 and min(levels[-1].shape[:2]) > 1:
            levels.append(cv2.resize(levels[-1], None, None, 0.5, 0.5, cv2.INTER_AREA))
        finest = min(halvings(self.scale * SCALE_RANGE[1]), len(levels) - 1)
        return dict(list(enumerate(levels))[finest:])

    def random_view(
        self, rng: np.random.Generator, scales: tuple[float, float] | None = None
    ) -> Floats:
        """Return a (2, 2) scale, turn and perhaps mirror."""
        low, high = np.log(scales or (SIMULATED_SCALE_RANGE if self.simulated else SCALE_RANGE))
        scale = self.scale * np.exp(rng.triangular(low, 0, high))
        upright = self._pointed and rng.random() < UPRIGHT_SHARE
        angle = rng.normal(0, 0.3) if upright else rng.uniform(-np.pi, np.pi)
        cos, sin = np.cos(angle), np.sin(angle)
        return scale * np.array([[cos, -sin], [sin, cos]]) * [rng.choice([-1, 1]), 1]

    def warp(self, matrix: Floats, size_xy: tuple[int, int]) -> Pixels:
        """Return the RGBA image under a (2, 3) similarity, from a level that does not alias."""
        levels = self.held or self.read_levels()
        level = min(max(halvings(np.hypot(*matrix[0, :2])), min(levels)), max(levels))
        return warped(levels[level], matrix * (2**level, 2**level, 1), size_xy)

    def window(self, codec: WindowCodec, matrix: Floats) -> Pixels:
        """Return the RGBA window of the close reader, as sharp as it will meet it."""
        levels = self.held or self.read_levels()
        finest = min(levels)
        return codec.cut(levels[finest], matrix * (2**finest, 2**finest, 1))


def _draw_stem(mask: Pixels, label: Label) -> None:
    """Without an outline, the line through the points that show is still known to be the shoot."""
    xy, shows = label.keypoints[:, :2], label.keypoints[:, 3] == 1
    for ends in np.stack([xy[:-1], xy[1:]], 1)[shows[:-1] & shows[1:]]:
        width_px = max(round(_STEM_WIDTH * float(length(ends[0] - ends[1]))), _LEAST_STEM_PX)
        cv2.polylines(mask, [ends.astype(np.int32)], False, 255, width_px)


def load_photographs(
    splits: Sequence[Sequence[LabelledImage]], input_size: int, tiled: bool
) -> list[list[Photograph]]:
    """Read every image once, so that a damaged one is named before training starts."""
    data_sets = [[Photograph(image, input_size, tiled) for image in split] for split in splits]
    room = MAX_HELD_BYTES
    for photographs in data_sets:
        for photograph in photographs:
            levels = photograph.read_levels()
            room -= sum(level.nbytes for level in levels.values())
            if room >= 0:
                photograph.held = levels
    return data_sets
