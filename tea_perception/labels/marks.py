"""Labels as arrays that follow a crop's scale and turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, length
from tea_perception.core.grades import KEYPOINTS
from tea_perception.labels.labelled import Label

OUTLINE_POINTS = 36


@dataclass(frozen=True)
class Marks(Rows):
    """N labels, in a form that survives any affine map."""

    outlines: Floats  # (N, OUTLINE_POINTS, 2)
    category: Ints
    share: Floats
    keypoints: Floats  # (N, 5, 4), as in `Label`
    has_mask: Bools
    chance: Floats
    boxed: Bools
    graded: Bools

    @classmethod
    def of(cls, labels: Sequence[Label]) -> "Marks":
        return cls(
            outlines=np.reshape([_outline(label) for label in labels], (-1, OUTLINE_POINTS, 2)),
            category=np.array([label.category for label in labels], int),
            share=np.array([label.share for label in labels], float),
            keypoints=np.reshape([label.keypoints for label in labels], (-1, len(KEYPOINTS), 4)),
            has_mask=np.array([bool(label.polygons) for label in labels], bool),
            chance=np.array([label.chance for label in labels], float),
            boxed=np.array([label.boxed for label in labels], bool),
            graded=np.array([label.graded for label in labels], bool),
        )

    @property
    def xyxy(self) -> Floats:
        return np.concatenate([self.outlines.min(1), self.outlines.max(1)], 1)

    @property
    def ends_xy(self) -> Floats:
        """(N, 2, 2): the tip, and the first leaf's node or else the bud's base. NaN if unmarked."""
        xy = self.keypoints[..., :2]
        return np.stack([xy[:, 0], np.where(np.isnan(xy[:, 2]), xy[:, 1], xy[:, 2])], 1)

    @property
    def span_px(self) -> Floats:
        """(N,) between those two."""
        return length(np.subtract(*self.ends_xy.swapaxes(0, 1)))

    def moved(self, matrices: Floats, windows_xyxy: Floats) -> "Marks":
        """Apply (N, 2, 3) similarities, and clip to (N, 4) windows; or one of each for all rows.

        What is wholly outside its window gets a share of -1.
        """
        linear, shift = matrices[..., :2].swapaxes(-1, -2), matrices[..., None, :, 2]
        low, high = windows_xyxy[..., None, :2], windows_xyxy[..., None, 2:]
        outlines = self.outlines @ linear + shift
        inside = _within(outlines, low, high)
        # Points outside collapse onto one inside, so that the box fits what is left.
        anchor = outlines[np.arange(len(outlines)), inside.argmax(1)]
        outlines = np.where(inside[..., None], outlines, anchor[:, None])
        keypoints = self.keypoints.copy()
        keypoints[..., :2] = keypoints[..., :2] @ linear + shift
        keypoints[..., 2] *= length(matrices[..., :1, :2])
        share = np.where(inside.sum(1) > 1, self.share * inside.mean(1), -1)
        marks = replace(self, outlines=outlines, share=share, keypoints=keypoints)
        return marks.showing(_within(keypoints[..., :2], low, high))

    def showing(self, inside: Bools) -> "Marks":
        """Return the labels of a picture that holds only these (N, 5) of the points.

        A grade counts the leaves that the picture shows, so it ends at the last node inside.
        """
        keypoints, leaves = self.keypoints.copy(), np.arange(1, len(KEYPOINTS) - 1)
        keypoints[..., 3] *= inside
        marked = np.isfinite(keypoints[..., 0])
        shown = (leaves <= self.category[:, None]) & (inside | ~marked)[:, 2:]
        # Without a marked leaf, the category may not be a grade at all.
        category = np.where(marked[:, 2:].any(1), (shown * leaves).max(1), self.category)
        return replace(self, keypoints=keypoints, category=category)


def _within(xy: Floats, low: Floats, high: Floats) -> Bools:
    inside = (xy >= low) & (xy <= high)
    return inside[..., 0] & inside[..., 1]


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
