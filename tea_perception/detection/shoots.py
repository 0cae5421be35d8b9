"""The shoots found in one image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.reading.keypoints import Keypoints


@dataclass(frozen=True)
class Mask:
    """How likely each part of the image is to be some shoot, on a grid coarser than the image."""

    logits: Floats
    """(rows, columns)."""
    cells_per_px: float

    def covers(self, xy: Floats) -> Bools:
        """Return whether the (..., 2) source pixels lie on a shoot."""
        rows, columns = self.logits.shape
        cell = (xy * self.cells_per_px).astype(np.intp)
        return self.logits[cell[..., 1].clip(0, rows - 1), cell[..., 0].clip(0, columns - 1)] > 0


@dataclass(frozen=True)
class Shoots:
    """Parallel arrays, a row a shoot. Pixel (0, 0) is the image's top left corner.

    `keypoints` and `mask` are None where the model was never taught them.
    """

    xyxy: Floats
    score: Floats
    grade_probabilities: Floats
    keypoints: Keypoints | None = None
    mask: Mask | None = None

    def __post_init__(self) -> None:
        count = len(self.score)
        shapes: list[tuple[Floats, tuple[int, ...]]] = [
            (self.xyxy, (count, 4)),
            (self.grade_probabilities, (count, len(GRADES))),
        ]
        if self.keypoints is not None:
            shapes.append((self.keypoints.xy, (count, len(KEYPOINTS), 2)))
        for array, shape in shapes:
            if array.shape != shape:
                raise ValueError(f"expected an array of shape {shape}, found {array.shape}")

    @classmethod
    def empty(cls) -> "Shoots":
        return cls(np.empty((0, 4)), np.empty(0), np.empty((0, len(GRADES))))

    @classmethod
    def join(cls, parts: Sequence["Shoots"]) -> "Shoots":
        """Each part has its own mask, so the whole has none."""
        keypoints = [part.keypoints for part in parts if part.keypoints is not None]
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.grade_probabilities for part in parts]),
            Keypoints.join(keypoints) if keypoints else None,
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Bools | Ints) -> "Shoots":
        keypoints = None if self.keypoints is None else self.keypoints[rows]
        grades = self.grade_probabilities[rows]
        return Shoots(self.xyxy[rows], self.score[rows], grades, keypoints, self.mask)

    @property
    def grade(self) -> Ints:
        """(N,) index into `GRADES`, which is also the number of leaves."""
        return self.grade_probabilities.argmax(1)

    @property
    def bud_ends(self) -> Floats:
        assert self.keypoints is not None
        return bud_ends(self.keypoints.xy, self.grade)


def bud_ends(keypoints_xy: Floats, leaves: Ints) -> Floats:
    """Return (N, 2, 2): each shoot's tip, and its first leaf's node or else its bud's base."""
    node = np.where(leaves[:, None] > 0, keypoints_xy[:, 2], keypoints_xy[:, 1])
    return np.stack([keypoints_xy[:, 0], node], 1)
