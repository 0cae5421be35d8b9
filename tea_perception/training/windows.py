"""Random windows for the close reader: on what the detector finds, true or false, and on labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.boxes import box_area, box_iou, box_overlap
from tea_perception.core.errors import InputError
from tea_perception.core.window import BUD_PX, NODE_XY, WINDOW_XY
from tea_perception.detection.shoots import bud_ends
from tea_perception.detection.windows import windows_on
from tea_perception.training.marks import Marks
from tea_perception.training.photographs import Photograph
from tea_perception.training.photometry import relight, sometimes_purpled
from tea_perception.training.proposals import Proposals

_SLIP_OF_PROPOSAL, _SLIP_OF_LABEL = 0.4, 1.0
"""A window on a label is off by about as much as the detector is."""
_SHIFT, _TURN_RAD, _ZOOM = 0.14, 0.34, 0.27
"""σ of a whole slip: in lengths of the bud, in radians, and on a log scale."""
_WRONG_TIP_SHARE, _WRONG_TIP = 0.3, 1.8
"""Some windows are turned and zoomed by so much more, as when the first leaf passes for the bud."""
_NEAR = 0.75
"""A label whose node is within so many buds of the window's is the one to read."""
_SIZES = (0.25, 2.4)
"""Of a bud that can be read, in those that the window expects."""
_SAME_BOX_IOU, _PART_IOU = 0.45, 0.2
_WITHIN_SHARE = 0.8
_SHARP_BUD_PX = 1.4 * BUD_PX
_SCREENED_SHARE = 0.2
_FALSE_SHARE, _FALSE_TRIES = 0.4, 6
"""Of the windows on finds, which seek a false one. Those are rare only in simulation."""


@dataclass(frozen=True)
class _Pool:
    """Windows to draw from, a row each."""

    photographs: Sequence[Photograph]
    ends_xy: Floats
    xyxy: Floats
    chances: Floats
    """Cumulative."""
    found: bool
    """Whether they are on the detector's finds, and not on labels."""


class WindowCropper:
    def __init__(
        self,
        data_sets: Sequence[Sequence[Photograph]],
        shares: Sequence[float],
        proposals: Sequence[Proposals],
    ) -> None:
        self._pools, weights = [], []
        for photographs, share, found in zip(data_sets, shares, proposals, strict=True):
            owners = [photographs[number] for number in found.image]
            chances = found.score**0.3 * _sharpness(found.ends_xy)
            proposed = _Pool(owners, found.ends_xy, found.xyxy, chances.cumsum(), found=True)
            pools = [pool for pool in (proposed, _labelled(photographs)) if len(pool.xyxy)]
            self._pools += pools
            weights += [share / len(pools) for _ in pools]
        if not weights:
            raise InputError(
                "the reader has nothing to learn from: no label has points, and the detector finds "
                "nothing in these images. Mark the points, or give --windows 0."
            )
        self._shares = np.divide(weights, sum(weights))

    def crop(self, rng: np.random.Generator) -> tuple[Pixels, Floats, Marks]:
        """Return RGB, an empty mask, and the label to read, if there is one."""
        pool = self._pools[rng.choice(len(self._pools), p=self._shares)]
        seek_false = pool.found and rng.random() < _FALSE_SHARE
        slip = _SLIP_OF_PROPOSAL if pool.found else _SLIP_OF_LABEL
        for _ in range(_FALSE_TRIES if seek_false else 1):
            row = int(np.searchsorted(pool.chances, rng.uniform(0, pool.chances[-1])))
            photograph, xyxy = pool.photographs[row], pool.xyxy[row]
            matrix = _slipped(windows_on(pool.ends_xy[row][None], xyxy[None])[0], slip, rng)
            if not len(marks := _label_at(photograph.marks, matrix, xyxy)):
                break
        marks = marks.moved(matrix, (0, 0, *WINDOW_XY))
        rgb = cv2.cvtColor(photograph.window(matrix), cv2.COLOR_RGBA2RGB)
        rgb = sometimes_purpled(rgb, rng)
        if rng.random() < _SCREENED_SHARE:
            _screen(rgb, marks, rng)
        return relight(rgb, rng, rng.uniform(0.1, 0.7)), np.empty((0, 0)), marks


def _labelled(photographs: Sequence[Photograph]) -> _Pool:
    marks = Marks.join([photograph.marks for photograph in photographs])
    owners = [photograph for photograph in photographs for _ in range(len(photograph.marks))]
    ends_xy = bud_ends(marks.keypoints[..., :2], marks.category)
    shows = (marks.share > 0.25) & (marks.keypoints[:, :3, 3] > 0).any(1)
    rows = np.flatnonzero(shows & (_sharpness(ends_xy) > 0))
    chances = _sharpness(ends_xy[rows]) * marks.share[rows] ** 2
    photographs = [owners[row] for row in rows]
    return _Pool(photographs, ends_xy[rows], marks.xyxy[rows], chances.cumsum(), found=False)


def _sharpness(ends_xy: Floats) -> Floats:
    """A small bud is seen blurred in its window, and teaches less."""
    return (length(ends_xy[:, 0] - ends_xy[:, 1]) / _SHARP_BUD_PX).clip(max=1) ** 2


def _slipped(matrix: Floats, slip: float, rng: np.random.Generator) -> Floats:
    """Shift, turn, zoom and perhaps mirror a window, round its node."""
    wrong = _WRONG_TIP if rng.random() < _WRONG_TIP_SHARE else 1
    x, y, turn, zoom = slip * rng.normal(
        0, (_SHIFT, 1.4 * _SHIFT, wrong * _TURN_RAD, wrong * _ZOOM)
    )
    cos, sin = np.exp(zoom) * np.cos(turn), np.exp(zoom) * np.sin(turn)
    linear = np.array([[cos, -sin], [sin, cos]]) * [rng.choice([-1, 1]), 1]
    origin = linear @ (matrix[:, 2] - NODE_XY) + NODE_XY + BUD_PX * np.array([x, y])
    return np.column_stack([linear @ matrix[:, :2], origin])


def _label_at(marks: Marks, matrix: Floats, xyxy: Floats) -> Marks:
    """Return the label that a window is on, or none. One without points goes by its box."""
    ends_xy = bud_ends(marks.keypoints[..., :2], marks.category) @ matrix[:, :2].T + matrix[:, 2]
    tip, node = ((ends_xy - NODE_XY) / BUD_PX).swapaxes(0, 1)
    size = length(tip - node)
    fits = (length(node) < _NEAR) & (size > _SIZES[0]) & (size < _SIZES[1])
    cost = np.where(fits, length(node) + 0.4 * length(tip - (0, -1)), np.inf)
    if (unmarked := np.isnan(size)).any():
        iou = box_iou(marks.xyxy, xyxy[None])
        # A find that has missed a leaf is still on that shoot, and shows what the reader must add.
        within = box_overlap(marks.xyxy, xyxy[None]) > _WITHIN_SHARE * box_area(xyxy)
        on_it = iou > np.where(within, _PART_IOU, _SAME_BOX_IOU)
        cost = np.where(unmarked & on_it, 1 - iou, cost)
    best = np.argsort(cost)[:1]
    return marks[best[np.isfinite(cost[best])]]


def _screen(rgb: Pixels, marks: Marks, rng: np.random.Generator) -> None:
    """Hide the window's sides behind something flat, as a tool or an image's edge does."""
    colour = (rng.uniform(0, 1) ** 2 * 200 + rng.uniform(0, 25, 3)).tolist()
    middle, turn = np.subtract(NODE_XY, (0, BUD_PX / 2)), rng.normal(0, 0.3)
    for side in np.flatnonzero(rng.random(4) < 0.6):
        angle = turn + side * np.pi / 2
        out, along = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        edge = middle + out * BUD_PX * (rng.uniform(0.3, 1.2) + 0.4 * (side % 2))
        corners = edge + 200 * np.array([along, along + out, out - along, -along])
        cv2.fillConvexPoly(rgb, corners.astype(np.int32), colour)
        marks.keypoints[..., 3] *= (marks.keypoints[..., :2] - edge) @ out < 0
