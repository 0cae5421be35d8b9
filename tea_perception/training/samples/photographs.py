"""Labelled images of diseases, ready to be cropped at any scale and turn."""

from collections.abc import Sequence

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.boxes import long_side
from tea_perception.frames.image_files import read_rgb, upright_size
from tea_perception.labels.labelled import LabelledImage
from tea_perception.labels.marks import Marks
from tea_perception.reading.warping import halvings, warped

SCALE_RANGE = (0.45, 1.7)
"""Round the size at which the network meets an image."""
MAX_HELD_BYTES = 6_000_000_000
"""Images past this are read again for each crop."""


class Photograph:
    """Its mask is a fourth channel."""

    def __init__(self, image: LabelledImage, input_size: int) -> None:
        self._image, self._input_size = image, input_size
        self.size_xy = np.array(upright_size(image.path))
        self.scale = input_size / float(self.size_xy.max())
        self.marks = Marks.of(image.labels)
        self.held: dict[int, Pixels] = {}

    def random_aim(self, rng: np.random.Generator) -> Floats | None:
        """Return the middle of a clear label. Large ones are few, and so are favoured."""
        xyxy = self.marks.xyxy[self.marks.share > 0.5]
        weight = long_side(xyxy) ** 2 + 1
        return (
            rng.choice(xyxy, p=weight / weight.sum()).reshape(2, 2).mean(0) if len(xyxy) else None
        )

    def read_levels(self) -> dict[int, Pixels]:
        """Return the image halved so many times, for each number that a crop can need."""
        rgb = read_rgb(self._image.path)
        mask = np.zeros(rgb.shape[:2], np.uint8)
        for label in self._image.labels:
            for polygon in label.polygons:
                cv2.fillPoly(mask, [np.round((polygon - 0.5) * 8).astype(np.int32)], 255, shift=3)
        levels = [np.dstack([rgb, mask])]
        while max(levels[-1].shape) > self._input_size * 0.75 and min(levels[-1].shape[:2]) > 1:
            levels.append(cv2.resize(levels[-1], None, None, 0.5, 0.5, cv2.INTER_AREA))
        finest = min(halvings(self.scale * SCALE_RANGE[1]), len(levels) - 1)
        return dict(list(enumerate(levels))[finest:])

    def random_view(
        self, rng: np.random.Generator, scales: tuple[float, float] = SCALE_RANGE
    ) -> Floats:
        """Return a (2, 2) scale, turn and perhaps mirror."""
        low, high = np.log(scales)
        scale = self.scale * np.exp(rng.triangular(low, 0, high))
        angle = rng.uniform(-np.pi, np.pi)
        cos, sin = np.cos(angle), np.sin(angle)
        return scale * np.array([[cos, -sin], [sin, cos]]) * [rng.choice([-1, 1]), 1]

    def warp(self, matrix: Floats, size_xy: tuple[int, int]) -> Pixels:
        """Return the RGBA image under a (2, 3) similarity, from a level that does not alias."""
        levels = self.held or self.read_levels()
        level = min(max(halvings(np.hypot(*matrix[0, :2])), min(levels)), max(levels))
        return warped(levels[level], matrix * (2**level, 2**level, 1), size_xy)


def load_photographs(
    splits: Sequence[Sequence[LabelledImage]], input_size: int
) -> list[list[Photograph]]:
    """Read every image once, so that a damaged one is named before training starts."""
    data_sets = [[Photograph(image, input_size) for image in split] for split in splits]
    room = MAX_HELD_BYTES
    for photographs in data_sets:
        for photograph in photographs:
            levels = photograph.read_levels()
            room -= sum(level.nbytes for level in levels.values())
            if room >= 0:
                photograph.held = levels
    return data_sets
