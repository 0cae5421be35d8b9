"""Finding and reading the label file of each image, in the formats that have one an image."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.errors import InputError, some_of
from tea_perception.core.files import folded
from tea_perception.frames.image_files import upright_size
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats import labelme, voc, yolo
from tea_perception.labels.formats.text import read_text
from tea_perception.labels.labelled import Label

VERDICTS = "verdicts.json"
SAME_BOX_PX = 1.5
"""Converting labels to another format rounds them by up to this much."""
_SUFFIXES = (".json", ".xml", ".txt")
_MARKS = {".json": '"shapes"', ".xml": "<annotation"}
_IMAGE_FOLDERS = ("images", "jpegimages", "img", "imgs")
_LABEL_FOLDERS = ("labels", "annotations")
_log = logging.getLogger(__name__)


class LabelFiles:
    """Each folder is listed only once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._folders_for = cache(self._label_folders)

    def of(self, image: Path) -> list[Path]:
        """Return an image's label files: beside it, or in the twin of its `images` folder."""
        found = []
        for folder in self._folders_for(image.parent):
            for name in (stem + end for end in _SUFFIXES for stem in (image.stem, image.name)):
                alike = self._named(folder, name)
                found += [path for path in alike if path.name == name] or alike
        if len(found) == 1 and folded(found[0].stem) == folded(image.stem):
            return found
        return list(filter(holds_labels, found))

    def warn_of_strays(self, bare: Sequence[Path], everything: Sequence[Path]) -> None:
        """Images without labels, beside labels without an image, were probably renamed."""
        known = {folded(name) for image in everything for name in (image.stem, image.name)}
        strays = [
            path.name
            for folder in {folder for image in bare for folder in self._folders_for(image.parent)}
            for name, (path, *_) in self._listing(folder).items()
            if name.endswith(_SUFFIXES) and not name.startswith(".")
            if name not in (*yolo.CLASS_FILES, VERDICTS) and folded(path.stem) not in known
        ]
        if strays:
            _log.warning(
                "no image is named after %s, while these have no labels and are taught as "
                "background: %s",
                *(some_of(sorted(strays)), some_of([image.name for image in bare])),
            )

    def _label_folders(self, folder: Path) -> list[Path]:
        parts, twins = folder.absolute().parts, []
        for at in reversed(range(len(parts))):
            if parts[at].lower() in _IMAGE_FOLDERS:
                roots = (p for name in _LABEL_FOLDERS for p in self._named(Path(*parts[:at]), name))
                twins += [root.joinpath(*parts[at + 1 :]) for root in roots]
        return [*twins, folder]

    def _named(self, folder: Path, name: str) -> list[Path]:
        return self._listing(folder).get(folded(name), [])

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            for path in sorted(folder.glob("*")):
                self._listings[folder][folded(path.name)].append(path)
        return self._listings[folder]


def holds_labels(path: Path) -> bool:
    """Cameras and photo libraries also keep `.json` and `.xml` files beside photographs."""
    mark = _MARKS.get(path.suffix.lower())
    return not mark or mark in read_text(path)


def read_file(path: Path, image: Path, config: yolo.Config, named: Namer) -> list[Label]:
    size, suffix = upright_size(image), path.suffix.lower()
    if suffix == ".txt":
        return yolo.read_labels(path, size, config.for_file(path), named)
    return (voc if suffix == ".xml" else labelme).read_labels(path, size, named)


def agreed(image: Path, versions: dict[Path, Sequence[Label]]) -> Sequence[Label]:
    """Of the labels that several files give an image, return the fullest if they all agree."""
    fullest, *others = sorted(versions.values(), key=_detail, reverse=True)
    if not all(_agree(fullest, other) for other in others):
        raise InputError(
            f"{image} has different labels in {' and '.join(map(str, versions))}; remove the "
            "stale one"
        )
    return fullest


def _detail(labels: Sequence[Label]) -> tuple[int, int]:
    points = sum(int(np.isfinite(label.keypoints[:, 0]).sum()) for label in labels)
    return points, sum(len(label.polygons) for label in labels)


def _agree(fullest: Sequence[Label], other: Sequence[Label]) -> bool:
    if len(fullest) != len(other) or not other:
        return len(fullest) == len(other)
    ours, theirs = (np.array([label.xyxy for label in labels]) for labels in (fullest, other))
    for wanted, found, a, b in (fullest, other, ours, theirs), (other, fullest, theirs, ours):
        gaps_px, nearest = cKDTree(b).query(a, p=np.inf)
        same = map(same_class_and_points, wanted, (found[n] for n in nearest))
        if gaps_px.max() > SAME_BOX_PX or not all(same):
            return False
    return True


def same_class_and_points(a: Label, b: Label) -> bool:
    moved = np.abs(a.keypoints[:, :2] - b.keypoints[:, :2]) > SAME_BOX_PX
    return a.category == b.category and not moved.any()
