"""Labelled photographs, whatever format they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.grades import KEYPOINTS

_MARGIN = 0.3
"""Round the points of a shoot that has no box, in its spans."""


@dataclass(frozen=True)
class Label:
    """One shoot or lesion, in pixels whose origin is the upright image's corner."""

    category: int
    """An index into the model's classes: for a shoot, its grade."""
    xyxy: Floats
    polygons: tuple[Floats, ...] = ()
    """Its visible outline, (N, 2) a part; none if only the box is known."""
    keypoints: Floats = field(default_factory=lambda: np.full((len(KEYPOINTS), 4), np.nan))
    """(5, 4): x, y, depth behind the body in pixel widths, visible (0 or 1). NaN if unknown."""
    share: float = 1.0
    """How much of it shows. With 0 it is taught neither as a target nor as background."""
    crowd: bool = False
    """A region with many that were not labelled one by one. Nothing in it is scored."""
    chance: float = 1.0
    """How surely the picture shows a shoot here. A teacher's labels and hidden buds have less."""
    boxed: bool = True
    """False where `xyxy` is only drawn round the points."""
    graded: bool = True
    """False where `category` is only a guess."""

    @classmethod
    def from_outline(cls, category: int, polygon: Floats) -> "Label":
        return cls(category, _bounds(polygon), (polygon,))

    @classmethod
    def from_corners(cls, category: int, corners: Floats) -> "Label":
        """A box may have been drawn from any corner."""
        return cls(category, _bounds(corners))

    @classmethod
    def joined(cls, category: int, parts: Sequence["Label"]) -> "Label":
        """Each point that the grade has comes from the first part that marks it."""
        corners = np.reshape([part.xyxy for part in parts], (-1, 2))
        whole = cls(category, _bounds(corners), tuple(p for part in parts for p in part.polygons))
        for part in reversed(parts):
            marked = np.flatnonzero(np.isfinite(part.keypoints[: category + 2, 0]))
            whole.keypoints[marked] = part.keypoints[marked]
        return whole


@dataclass(frozen=True)
class FalseFind:
    """A place that a model took for a shoot, and that is none."""

    ends_xy: Floats
    """(2, 2): what it took for the tip and the first node."""
    weight: float = 1.0
    """How much there is to learn from it."""


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    labels: tuple[Label, ...]
    false_finds: tuple[FalseFind, ...] = ()
    complete: bool = True
    """Whether all that has no label is background. If not, only the false finds are."""
    file_rows: tuple[int, ...] = ()
    """Where its file repeats labels: the row in `labels` of each one in the file."""


def box_round(points_xy: Floats, span_px: float) -> Floats:
    """Return a stand-in for the box of a shoot that has only its (N, 2) points, some NaN."""
    margin = _MARGIN * span_px + 1
    return np.concatenate([np.nanmin(points_xy, 0) - margin, np.nanmax(points_xy, 0) + margin])


def _bounds(points_xy: Floats) -> Floats:
    return np.concatenate([points_xy.min(0), points_xy.max(0)])
