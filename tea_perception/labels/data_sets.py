"""Finding the images and labels of a data set's split, as labelling tools lay them out."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.errors import InputError, InputErrors
from tea_perception.core.grades import grade_named
from tea_perception.frames.image_files import images_in, upright_size
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats import coco, labelme, voc, yolo
from tea_perception.labels.labelled import Label, LabelledImage

_SPLITS = {"train": "train|training", "val": "val|valid|validation", "test": "test|testing"}
_IMAGE_FOLDERS = ("images", "jpegimages", "img", "imgs")
_LABEL_FOLDERS = ("labels", "Annotations", "annotations")
_log = logging.getLogger(__name__)


def read_split(folder: Path, split: str, named: Namer = grade_named) -> list[LabelledImage]:
    """Read `train`, `val` or `test`. A folder that is not split gives all of its images."""
    everything, config = _all_images(folder), yolo.find_config(folder)
    if not config and (files := coco.find_files(folder, everything)):
        images = [
            image
            for file in _in_split(files, folder, split, by_name=True)
            for image in coco.read_images(file, everything, named)
        ]
    else:
        paths = _images_of(folder, split, config, everything)
        images = _with_labels(paths, lambda path: _labels_of(path, folder, config, named))
    if not images:
        raise InputError(f"the {split} split of {folder} has no images")
    if not any(image.labels for image in images):
        raise InputError(f"found no YOLO, VOC, COCO or LabelMe labels for {split} in {folder}")
    return images


def read_class_folders(folder: Path, split: str, named: Namer) -> list[LabelledImage]:
    """Read `SPLIT/CLASS/*`, or `CLASS/*` if it is not split. Each label covers its image."""
    everything = _all_images(folder)
    # A class may be called "test leaves", so only a whole name makes a split.
    splits = {form: name for name, forms in _SPLITS.items() for form in forms.split("|")}
    roots = {splits[p.name.lower()]: p for p in folder.iterdir() if p.name.lower() in splits}
    if not roots:
        _warn_unsplit(folder, split)
    root = roots.get(split) if roots else folder
    if not root or not (paths := [path for path in everything if root in path.parents]):
        raise InputError(f"the {split} split of {folder} has no images")
    places = {path.parent.relative_to(root).parts for path in paths}
    # Splits further down would all be read as one, and the validation images trained on.
    if places == {()} or any(part.lower() in splits for place in places for part in place):
        raise InputError(
            f"a classifier needs a folder of images a class; lay {folder} out as train/CLASS/ "
            "and val/CLASS/"
        )

    def whole(path: Path) -> list[Label]:
        if path.parent == root:
            raise InputError(f"{path} has no class; move it into a folder named after one")
        xyxy, own = np.array([0.0, 0.0, *upright_size(path)]), path.relative_to(root).parts[0]
        try:
            return [Label(named(own), xyxy)]
        except InputError as error:
            raise InputError(f"{root}: {error}") from error

    return _with_labels(paths, whole)


def describe(images: list[LabelledImage], classes: Sequence[str]) -> str:
    counts = Counter(label.category for image in images for label in image.labels)
    by_class = ", ".join(f"{counts[index]} of {name}" for index, name in enumerate(classes))
    empty = sum(not image.labels for image in images)
    return f"{len(images)} images, {empty} without labels; {by_class}"


def _all_images(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return images_in(folder, recursive=True)


def _images_of(
    folder: Path, split: str, config: dict[str, Any], everything: list[Path]
) -> list[Path]:
    if entries := next(filter(None, map(config.get, _SPLITS[split].split("|"))), None):
        return yolo.listed_images(folder, entries)
    if (stems := voc.listed_stems(folder, split)) is not None:
        return [image for image in everything if image.stem in stems]
    # A VOC export keeps pictures of its masks beside the photographs.
    photographs = [image for image in everything if "Segmentation" not in image.parent.name]
    return _in_split(photographs, folder, split)


def _in_split(paths: list[Path], folder: Path, split: str, by_name: bool = False) -> list[Path]:
    def split_of(path: Path) -> str:
        text = (path if by_name else path.parent).relative_to(folder).as_posix().lower()
        words = set(re.findall("[a-z]+", text))
        return next((name for name, forms in _SPLITS.items() if words & {*forms.split("|")}), "")

    splits = [split_of(path) for path in paths]
    if any(splits):
        return [path for path, own in zip(paths, splits, strict=True) if own == split]
    _warn_unsplit(folder, split)
    return paths


def _warn_unsplit(folder: Path, split: str) -> None:
    if split != "train":
        _log.warning("%s is not split, so all of it is used. It must not be training data.", folder)


def _with_labels(paths: list[Path], read: Callable[[Path], list[Label]]) -> list[LabelledImage]:
    images, problems = [], []
    for path in paths:
        try:
            images.append(LabelledImage(path, tuple(read(path))))
        except InputError as error:
            problems += str(error).splitlines()
    if problems:
        raise InputErrors(problems)
    return images


def _labels_of(image: Path, folder: Path, config: dict[str, Any], named: Namer) -> list[Label]:
    size, parts = upright_size(image), image.parts
    twins = [
        Path(*parts[:at], name, *parts[at + 1 :])
        for at in reversed(range(len(parts) - 1))
        if parts[at].lower() in _IMAGE_FOLDERS
        for name in _LABEL_FOLDERS
    ]
    for twin in *twins, image:
        if (path := twin.with_suffix(".txt")).is_file():
            return yolo.read_labels(path, size, yolo.class_names(path, folder, config), named)
        if (path := twin.with_suffix(".xml")).is_file():
            return voc.read_labels(path, size, named)
        if (path := twin.with_suffix(".json")).is_file():
            return labelme.read_labels(path, size, named)
    return []
