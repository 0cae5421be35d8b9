"""Finding the images and labels of a data set's split, as labelling tools lay them out."""

import logging
import re
from collections import Counter
from pathlib import Path
from typing import Any

from tea_perception.errors import InputError, InputErrors
from tea_perception.frames.image_files import images_in, upright_size
from tea_perception.grades import GRADES
from tea_perception.training.formats import coco, labelme, voc, yolo
from tea_perception.training.labels import Label, LabelledImage

_SPLITS = {"train": "train|training", "val": "val|valid|validation", "test": "test|testing"}
_IMAGE_FOLDERS = ("images", "jpegimages", "img", "imgs")
_LABEL_FOLDERS = ("labels", "Annotations", "annotations")
_log = logging.getLogger(__name__)


def read_split(folder: Path, split: str) -> list[LabelledImage]:
    """Read `train`, `val` or `test`. A folder that is not split gives all of its images."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    config, everything = yolo.find_config(folder), images_in(folder, recursive=True)
    if not config and (files := coco.find_files(folder, everything)):
        images = [
            image
            for file in _in_split(files, folder, split, by_name=True)
            for image in coco.read_images(file, everything)
        ]
    else:
        images = _with_labels(_images_of(folder, split, config, everything), folder, config)
    if not images:
        raise InputError(f"the {split} split of {folder} has no images")
    if not any(image.labels for image in images):
        raise InputError(f"found no YOLO, VOC, COCO or LabelMe labels for {split} in {folder}")
    return images


def describe(images: list[LabelledImage]) -> str:
    counts = Counter(label.grade for image in images for label in image.labels)
    by_grade = ", ".join(f"{counts[index]} of {name}" for index, name in enumerate(GRADES))
    empty = sum(not image.labels for image in images)
    return f"{len(images)} images, {empty} without labels; {by_grade}"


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
    if split != "train":
        _log.warning("%s is not split, so all of it is used. It must not be training data.", folder)
    return paths


def _with_labels(paths: list[Path], folder: Path, config: dict[str, Any]) -> list[LabelledImage]:
    images, problems = [], []
    for path in paths:
        try:
            images.append(LabelledImage(path, tuple(_labels_of(path, folder, config))))
        except InputError as error:
            problems += str(error).splitlines()
    if problems:
        raise InputErrors(problems)
    return images


def _labels_of(image: Path, folder: Path, config: dict[str, Any]) -> list[Label]:
    size, parts = upright_size(image), image.parts
    twins = [
        Path(*parts[:at], name, *parts[at + 1 :])
        for at in reversed(range(len(parts) - 1))
        if parts[at].lower() in _IMAGE_FOLDERS
        for name in _LABEL_FOLDERS
    ]
    for twin in *twins, image:
        if (path := twin.with_suffix(".txt")).is_file():
            return yolo.read_labels(path, size, yolo.class_names(path, folder, config))
        if (path := twin.with_suffix(".xml")).is_file():
            return voc.read_labels(path, size)
        if (path := twin.with_suffix(".json")).is_file():
            return labelme.read_labels(path, size)
    return []
