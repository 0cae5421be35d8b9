"""The one transform between an image and the reader's window, for training and inference."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.reader_config import Window
from tea_perception.reading.keypoints import Keypoints
from tea_perception.reading.warping import halvings, warped

_MOST_HALVINGS = 3


@dataclass(frozen=True)
class WindowCodec:
    window: Window

    def place(self, ends_xy: Floats, least_px: Floats) -> Floats:
        """Return the (N, 2, 3) similarities from an image to the windows on N shoots.

        `ends_xy` is (N, 2, 2): the tip, and the first leaf's node or else the bud's base. A shoot
        that is seen end on counts as `least_px` long.
        """
        tip, node = ends_xy.swapaxes(0, 1)
        scale = self.window.span_px / np.maximum(length(tip - node), np.maximum(least_px, 1))
        angle = np.arctan2(*(node - tip).T)
        cos, sin = scale * np.cos(angle), scale * np.sin(angle)
        linear = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
        shift = np.array(self.window.node_xy)[:, None] - linear @ node[..., None]
        return np.concatenate([linear, shift], 2)

    def mirrored(self, matrices: Floats) -> Floats:
        """Return the maps to the same windows, with left and right exchanged."""
        return matrices * [[-1], [1]] + [[0, 0, 2 * self.window.node_xy[0]], [0, 0, 0]]

    def cut(self, image: Pixels, matrix: Floats) -> Pixels:
        """Return one window. A large shoot is cut large and then shrunk, or it would alias."""
        width, height = size_xy = self.window.size_xy
        factor = 2 ** min(halvings(math.hypot(*matrix[0, :2])), _MOST_HALVINGS)
        large = warped(image, factor * matrix, (factor * width, factor * height))
        return cv2.resize(large, size_xy, interpolation=cv2.INTER_AREA) if factor > 1 else large

    @staticmethod
    def encode(xyz: Floats, matrices: Floats) -> Floats:
        """Map (N, K, 3) points, with their depth in pixel widths, into N windows."""
        xy = xyz[..., :2] @ matrices[..., :2].swapaxes(1, 2) + matrices[:, None, :, 2]
        return np.concatenate([xy, xyz[..., 2:] * _scale_of(matrices)[..., None]], 2)

    @staticmethod
    def decode(xyz: Floats, visible: Floats, spread_px: Floats, matrices: Floats) -> Keypoints:
        """Map what was read in N windows back to their images."""
        scale = _scale_of(matrices)
        xy = (xyz[..., :2] - matrices[:, None, :, 2]) @ matrices[..., :2] / scale[..., None] ** 2
        return Keypoints(xy, xyz[..., 2] / scale, visible, spread_px / scale)


def _scale_of(matrices: Floats) -> Floats:
    """Return (N, 1): a window's pixels to one of the image."""
    return length(matrices[:, :1, :2])
