"""Labels that can be read, but that a tool has spoiled or that nobody has checked."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import cKDTree

from tea_perception.core.errors import some_of
from tea_perception.labels.formats import labelme
from tea_perception.labels.formats.text import read_text
from tea_perception.labels.label_files import SAME_BOX_PX, same_class_and_points
from tea_perception.labels.labelled import Label, LabelledImage, box_round
from tea_perception.labels.marks import Marks

_MOST = 0.8
"""Of the labels with points. A few true boxes touch their points on every side too."""
_STRETCH = re.compile(r"Resize to \d+ ?x ?\d+ \(Stretch\)", re.IGNORECASE)
_EXIF_ORIENTATION = 274
_log = logging.getLogger(__name__)


def once_each(images: list[LabelledImage]) -> list[LabelledImage]:
    """Drop the labels that repeat another, as after a double import. No model finds one twice."""
    images = list(map(_once_each, images))
    if repeating := [image.path.name for image in images if image.file_rows]:
        _log.warning("labels that repeat another count once, in %s", some_of(repeating))
    return images


def without_skeleton_boxes(images: list[LabelledImage]) -> list[LabelledImage]:
    """A skeleton tool has no boxes, and exports the bounds of the points in their place."""
    pointed = [label for image in images for label in image.labels if _has_skeleton(label)]
    if sum(map(_only_bounds_points, pointed)) <= _MOST * len(pointed):
        return images
    _log.warning(
        "these boxes only bound their points, as a skeleton tool exports them. `train` learns the "
        "points and grades but no boxes, and the figures of `evaluate`, which matches boxes, are "
        "far too low. Draw a box round each whole shoot."
    )

    def unboxed(label: Label) -> Label:
        if not (_has_skeleton(label) and _only_bounds_points(label)):
            return label
        span_px = np.nan_to_num(Marks.of([label]).span_px[0])
        return replace(label, xyxy=box_round(label.keypoints[:, :2], span_px), boxed=False)

    return [replace(image, labels=tuple(map(unboxed, image.labels))) for image in images]


def warn_of_turns(images: Iterable[Path]) -> None:
    """Nothing in their labels says whether the tool showed these images turned."""
    if turned := [image.name for image in images if _is_turned(image)]:
        _log.warning(
            "EXIF turns %s, and the labels are taken to be of the turned pictures. If your tool "
            "showed them as they are stored, remove the turn: exiftool -Orientation= FILE...",
            some_of(turned),
        )


def warn_of_stretching(folder: Path) -> None:
    """Roboflow says so in the notes of an export, which lie beside its splits."""
    homes = dict.fromkeys([folder, folder.resolve().parent])
    notes = [*folder.glob("*/README*.txt"), *(p for h in homes for p in h.glob("README*.txt"))]
    for path in notes:
        if stated := _STRETCH.search(read_text(path)):
            _log.warning(
                "%s says %r. Stretched shoots have proportions that no camera gives, so they are "
                'found and taught badly. Export again with "Fit within", or with no resizing.',
                *(path, stated[0]),
            )
            return


def warn_of_prelabels(label_files: Mapping[Path, Sequence[Path]]) -> None:
    files = [file for own in label_files.values() for file in own if file.suffix == ".json"]
    if untouched := [file.name for file in files if labelme.is_untouched(file)]:
        _log.warning(
            "nobody has corrected the pre-labels of %d of %d images, so they only repeat the "
            "model's own mistakes: %s. Correct them and save, or move them away.",
            *(len(untouched), len(label_files), some_of(untouched)),
        )


def _is_turned(path: Path) -> bool:
    with Image.open(path) as image:
        return Image.Image.getexif(image).get(_EXIF_ORIENTATION, 1) in range(2, 9)


def _once_each(image: LabelledImage) -> LabelledImage:
    labels, first = image.labels, list(range(len(image.labels)))
    boxes = np.reshape([label.xyxy for label in labels], (-1, 4))
    tree = cKDTree(boxes)
    alike = tree.query_ball_point(boxes, SAME_BOX_PX, np.inf, return_length=True)
    for row in np.flatnonzero(alike > 1).tolist():
        if first[row] == row:
            for other in tree.query_ball_point(boxes[row], SAME_BOX_PX, np.inf):
                if other > row and _repeats(labels[other], labels[row]):
                    first[other] = row
    kept, rows = np.unique(first, return_inverse=True)
    if len(kept) == len(labels):
        return image
    return replace(image, labels=tuple(labels[n] for n in kept), file_rows=tuple(rows.tolist()))


def _repeats(later: Label, earlier: Label) -> bool:
    adds_points = (np.isfinite(later.keypoints) & np.isnan(earlier.keypoints)).any()
    adds = adds_points or (later.polygons and not earlier.polygons) or later.crowd != earlier.crowd
    return same_class_and_points(later, earlier) and not adds


def _has_skeleton(label: Label) -> bool:
    return bool(np.isfinite(label.keypoints[:, 0]).sum() > 1) and not label.polygons


def _only_bounds_points(label: Label) -> bool:
    xy = label.keypoints[:, :2]
    bounds = np.concatenate([np.nanmin(xy, 0), np.nanmax(xy, 0)])
    return bool(np.abs(bounds - label.xyxy).max() <= SAME_BOX_PX)
