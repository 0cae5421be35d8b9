"""Labels as arrays that follow a crop's scale and turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows
from tea_perception.core.grades import KEYPOINTS
from tea_perception.labels.labelled import Label

OUTLINE_POINTS = 48


@dataclass(frozen=True)
class Marks(Rows):
    """N labels, in a form that survives any affine map."""

    outlines: Floats  # (N, OUTLINE_POINTS, 2)
    category: Ints
    share: Floats
    keypoints: Floats  # (N, 5, 4), as in `Label`
    has_mask: Bools

    @classmethod
    def of(cls, labels: Sequence[Label]) -> "Marks":
        return cls(
            outlines=np.reshape([_outline(label) for label in labels], (-1, OUTLINE_POINTS, 2)),
            category=np.array([label.category for label in labels], int),
            share=np.array([label.share for label in labels], float),
            keypoints=np.reshape([label.keypoints for label in labels], (-1, len(KEYPOINTS), 4)),
            has_mask=np.array([bool(label.polygons) for label in labels], bool),
        )

    @property
    def xyxy(self) -> Floats:
        return np.concatenate([self.outlines.min(1), self.outlines.max(1)], 1)

    def moved(self, matrix: Floats, window_xyxy: Sequence[float]) -> "Marks":
        """Apply a (2, 3) similarity, and keep what then lies in the window."""
        outlines = self.outlines @ matrix[:, :2].T + matrix[:, 2]
        inside = np.asarray(((outlines >= window_xyxy[:2]) & (outlines <= window_xyxy[2:])).all(2))
        # Points outside collapse onto one inside, so that the box fits what is left.
        anchor = outlines[np.arange(len(outlines)), inside.argmax(1)]
        outlines = np.where(inside[..., None], outlines, anchor[:, None])
        keypoints = self.keypoints.copy()
        keypoints[..., :2] = keypoints[..., :2] @ matrix[:, :2].T + matrix[:, 2]
        keypoints[..., 2] *= np.hypot(*matrix[0, :2])
        xy = keypoints[..., :2]
        keypoints[..., 3] *= ((xy >= window_xyxy[:2]) & (xy <= window_xyxy[2:])).all(2)
        marks = Marks(
            outlines, self.category, self.share * inside.mean(1), keypoints, self.has_mask
        )
        return marks[inside.sum(1) > 1]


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
