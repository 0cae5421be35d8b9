"""From a labelled image on disk to the picture that the shoot networks are taught from."""

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.frames.image_files import read_rgb
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.labels.marks import Marks
from tea_perception.labels.pictures import Flag, Picture
from tea_perception.labels.sites import NO_LABEL, Sites
from tea_perception.training.samples.proposals import Proposals

_STEM_WIDTH, _LEAST_STEM_PX = 0.2, 5
"""In lengths of the bud or the internode, with its leaves' stalks."""
_JUDGED_WIDTH = 0.6
"""Of the strip along a find that its verdict is on, in the find's spans."""


def picture_of(image: LabelledImage, proposals: Proposals) -> Picture:
    """`proposals` are the detector's finds in this image."""
    rgb, marks = read_rgb(image.path), Marks.of(image.labels)
    ends_xy = np.reshape([find.ends_xy for find in image.false_finds], (-1, 2, 2))
    weight = np.array([find.weight for find in image.false_finds])
    span_px = length(ends_xy[:, 0] - ends_xy[:, 1])
    found = Sites.on_finds(proposals.ends_xy, proposals.xyxy, proposals.score, marks)
    sites = [
        Sites.on_labels(marks),
        Sites(ends_xy, span_px, np.full(len(weight), NO_LABEL), weight),
        found[(found.label != NO_LABEL) | image.complete],
    ]
    flags = _flags(image, marks, ends_xy, rgb.shape[:2])
    simulated = bool(np.isfinite(marks.keypoints[..., 2]).any())
    return Picture(rgb, flags, marks, Sites.join(sites), simulated)


def _flags(image: LabelledImage, marks: Marks, false_xy: Floats, shape: tuple[int, ...]) -> Pixels:
    flags = np.full(shape, 0 if image.complete else Flag.UNJUDGED | Flag.NO_MASK, np.uint8)
    if not image.complete:
        for ends_xy in false_xy:
            _strip(flags, ends_xy, _JUDGED_WIDTH, Flag.NO_MASK)
    for label, ends_xy in zip(image.labels, marks.ends_xy, strict=True):
        if label.polygons:
            continue
        # Leaves reach far beyond a box that is only drawn round the points.
        reach = 0 if label.boxed else length(ends_xy[0] - ends_xy[1])
        x1, y1, x2, y2 = (label.xyxy + reach * np.array([-1, -1, 1, 1])).clip(0).astype(int)
        flags[y1 : y2 + 1, x1 : x2 + 1] |= np.uint8(Flag.NO_MASK)
        if not label.boxed:
            doubt = Flag.UNJUDGED if label.share == 0 else 0
            _strip(flags, ends_xy, _JUDGED_WIDTH, Flag.NO_MASK | doubt)
    for label in image.labels:
        for polygon in label.polygons:
            corners = np.round((polygon - 0.5) * 8).astype(np.int32)
            cv2.fillPoly(flags, [corners], int(Flag.SHOOT | Flag.OUTLINED), shift=3)
        if not label.polygons and label.share > 0:
            _draw_stem(flags, label)
    return flags


def _draw_stem(flags: Pixels, label: Label) -> None:
    """Without an outline, the line through the points that show is still known to be the shoot."""
    xy, shows = label.keypoints[:, :2], label.keypoints[:, 3] == 1
    for ends_xy in np.stack([xy[:-1], xy[1:]], 1)[shows[:-1] & shows[1:]]:
        _strip(flags, ends_xy, _STEM_WIDTH, Flag.SHOOT)


def _strip(flags: Pixels, ends_xy: Floats, width: float, value: int) -> None:
    width_px = max(round(width * float(length(ends_xy[0] - ends_xy[1]))), _LEAST_STEM_PX)
    cv2.polylines(flags, [ends_xy.astype(np.int32)], False, int(value), min(width_px, 10_000))
