"""Real surfaces for training pictures, cut from photographs that have outlines."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.detection.scaling import scaled
from tea_perception.frames.image_files import read_rgb
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.simulation.plant.texture import MARGIN, TILE_XY

MOST_PHOTOGRAPHS = 500
"""Of one data set."""
_LEAST_LEAF_PX = 80
_LEAF_WIDTHS = (0.24, 0.7)
"""In lengths. A narrower outline is a bud or a leaf seen edge on."""
_LEAF_SOLIDITY = 0.92
"""The share of its convex hull that the outline of one flat leaf fills."""
_BACKDROP_PX = 640
_MOST_LABELLED = 0.03
"""Of a backdrop's area. The labels are painted out, but a crowded bush has unlabelled shoots."""


@dataclass(frozen=True)
class Cuttings:
    leaves: tuple[Floats, ...] = ()
    """Tiles of mean 1: a leaf's pattern, without its colour."""
    backdrops: tuple[Pixels, ...] = ()

    @classmethod
    def of(cls, *data_sets: Sequence[LabelledImage]) -> "Cuttings":
        leaves, backdrops = [], []
        for image in (i for own in data_sets for i in own[:: len(own) // MOST_PHOTOGRAPHS + 1]):
            rgb = read_rgb(image.path)
            outlines = (label.polygons[0] for label in image.labels if _is_one_leaf(label))
            leaves += [_flattened(rgb, outline) for outline in outlines]
            if (backdrop := _without_shoots(rgb, image.labels)) is not None:
                backdrops.append(backdrop)
        return cls(tuple(leaves), tuple(backdrops))

    def backdrop(self, size_xy: tuple[int, int], rng: np.random.Generator) -> Pixels:
        """Return a part of one, at any turn."""
        rgb = self.backdrops[rng.integers(len(self.backdrops))]
        matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.8, 2))
        centre = rng.uniform(0.3, 0.7, 2) * rgb.shape[1::-1]
        matrix[:, 2] = np.divide(size_xy, 2) - matrix[:, :2] @ centre
        rgb = cv2.warpAffine(rgb, matrix, size_xy, borderMode=cv2.BORDER_REFLECT)
        return cv2.GaussianBlur(rgb, (0, 0), rng.triangular(0.2, 0.4, 2.5))


def _is_one_leaf(label: Label) -> bool:
    if len(label.polygons) != 1:
        return False
    outline = label.polygons[0].astype(np.float32)
    width, length = sorted(cv2.minAreaRect(outline)[1])
    return (
        length >= _LEAST_LEAF_PX
        and _LEAF_WIDTHS[0] < width / length < _LEAF_WIDTHS[1]
        and cv2.contourArea(outline) > _LEAF_SOLIDITY * cv2.contourArea(cv2.convexHull(outline))
    )


def _flattened(rgb: Pixels, outline: Floats) -> Floats:
    """Stretch a leaf to a tile, each row from one margin to the other."""
    hull = cv2.convexHull(outline.astype(np.float32))[:, 0]
    apart = np.linalg.norm(hull[:, None] - hull, axis=2)
    first, last = sorted(np.unravel_index(apart.argmax(), apart.shape))
    sides = hull[first : last + 1], np.concatenate([hull[last:], hull[: first + 1]])[::-1]
    across, along = ((np.linspace(0, 1, n) - MARGIN) / (1 - 2 * MARGIN) for n in TILE_XY)
    axis = (hull[last] - hull[first]) / apart.max() ** 2
    left, right = (
        np.column_stack(
            [np.interp(along.clip(0.04, 0.96), (side - side[0]) @ axis, v) for v in side.T]
        )
        for side in sides
    )
    # Outlines are drawn loosely, so the outermost pixels are often not the leaf's.
    xy = left[:, None] + (right - left)[:, None] * (0.1 + 0.8 * across.clip(0, 1))[:, None]
    tile = cv2.remap(rgb, (xy - 0.5).astype(np.float32), None, cv2.INTER_LINEAR) + 8.0
    return (tile / tile.mean((0, 1))).clip(0.5, 1.5).astype(np.float16)


def _without_shoots(rgb: Pixels, labels: Sequence[Label]) -> Pixels | None:
    scale = _BACKDROP_PX / max(rgb.shape)
    rgb = scaled(rgb, scale)
    covered = np.zeros(rgb.shape[:2], np.uint8)
    for label in labels:
        for polygon in label.polygons or [label.xyxy[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)]:
            cv2.fillPoly(covered, [(polygon * scale).astype(np.int32)], 1)
    if not covered.any():
        return rgb
    if covered.mean() > _MOST_LABELLED:
        return None
    return cv2.inpaint(rgb, cv2.dilate(covered, np.ones((7, 7))), 2, cv2.INPAINT_TELEA)
