"""The places in a picture on which the close reader is trained."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows, length
from tea_perception.core.boxes import box_area, box_iou, box_overlap, long_side
from tea_perception.core.grades import LEAST_BUD
from tea_perception.labels.marks import Marks

NO_LABEL = -1
LEAST_SPAN = 0.6
"""A shoot seen end on counts as this share of its full span."""
_SAME_NODE, _SAME_TIP = 0.45, 1.0
"""In spans. The tip may be that of the first leaf."""
_LEAST_CHANCE = 0.3
_SAME_BOX_IOU, _PART_IOU, _WITHIN_SHARE = 0.45, 0.2, 0.8


@dataclass(frozen=True)
class Sites(Rows):
    ends_xy: Floats
    """(N, 2, 2): the tip and the first node, as an estimate might have them."""
    span_px: Floats
    """Between the two, if it were seen from the side."""
    label: Ints
    """The row of the picture's marks that is to be read here, or `NO_LABEL`."""
    weight: Floats
    """Its relative chance of being drawn."""

    @classmethod
    def on_labels(cls, marks: Marks) -> "Sites":
        """Return one for each label that has its points."""
        rows = np.flatnonzero(np.isfinite(marks.span_px) & (marks.share > 0))
        span_px = _full_span(marks.span_px, marks.xyxy)
        return cls(marks.ends_xy[rows], span_px[rows], rows, marks.chance[rows])

    @classmethod
    def on_finds(cls, ends_xy: Floats, xyxy: Floats, weight: Floats, marks: Marks) -> "Sites":
        """Match each find to a label: by its points, or by its box if it has none.

        Those on a doubtful label are left out.
        """
        span_px = _full_span(length(ends_xy[:, 0] - ends_xy[:, 1]), xyxy)
        iou = box_iou(marks.xyxy, xyxy[:, None])
        # A find that has missed a leaf is still on that shoot.
        within = box_overlap(marks.xyxy, xyxy[:, None]) > _WITHIN_SHARE * box_area(xyxy)[:, None]
        on_box = np.isnan(marks.span_px) & (iou > np.where(within, _PART_IOU, _SAME_BOX_IOU))
        label = _cheapest(np.where(on_box, 2 - iou, _misfit(ends_xy, marks)))
        return cls(ends_xy, span_px, label, weight)[np.append(marks.share, 1)[label] > 0]

    @classmethod
    def on_decoys(cls, ends_xy: Floats, span_px: Floats, weight: Floats, marks: Marks) -> "Sites":
        """A decoy that lies on a shoot, as its first leaf does, is a rough estimate of it."""
        return cls(ends_xy, span_px, _cheapest(_misfit(ends_xy, marks)), weight)


def _full_span(span_px: Floats, xyxy: Floats) -> Floats:
    return np.maximum(span_px, LEAST_BUD / LEAST_SPAN * long_side(xyxy))


def _misfit(ends_xy: Floats, marks: Marks) -> Floats:
    """Return (finds, labels): below 1 where the find is on the label, and else infinite."""
    span_px = _full_span(marks.span_px, marks.xyxy)[:, None] + 1
    misfit = (length(ends_xy[:, None] - marks.ends_xy) / span_px / (_SAME_TIP, _SAME_NODE)).max(2)
    return np.where((misfit < 1) & (marks.chance >= _LEAST_CHANCE), misfit, np.inf)


def _cheapest(cost: Floats) -> Ints:
    """The first column stands for no label, and wins where every cost is infinite."""
    return np.column_stack([np.full(len(cost), np.inf), cost]).argmin(1) - 1
