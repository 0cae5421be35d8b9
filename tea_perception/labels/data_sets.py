"""Finding the images and labels of a data set's split, as labelling tools lay them out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tea_perception.core.errors import InputError, InputErrors
from tea_perception.core.files import folded
from tea_perception.core.grades import grade_named
from tea_perception.frames.image_files import images_in, upright_size
from tea_perception.labels import spoiled
from tea_perception.labels.classes import Namer
from tea_perception.labels.drawn_copies import drawn_copies
from tea_perception.labels.formats import coco, voc, yolo
from tea_perception.labels.label_files import LabelFiles, agreed, holds_labels, read_file
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.labels.splits import FORMS, SPLIT_NAMED, in_split, warn_unsplit

Versions = dict[Path, Sequence[Label]]
"""An image's labels, by the file that gives them."""


class Unlabelled(InputError):
    """A split has images, and no label on any."""


def read_split(folder: Path, split: str, named: Namer = grade_named) -> list[LabelledImage]:
    """Read `train`, `val` or `test`. A folder that is not split gives all of its images."""
    everything, config, files = _all_images(folder), yolo.Config(folder), LabelFiles()
    listed: dict[Path, Versions] = defaultdict(dict)
    if not config.content and (coco_files := coco.find_files(folder, everything)):
        for file in in_split(coco_files, folder, split, by_name=True):
            for image in coco.read_images(file, everything, named):
                listed[image.path][file] = [*listed[image.path].get(file, ()), *image.labels]
        # `prelabel` may have added to the set since, and LabelMe may have corrected it.
        homes = {path.parent for path in listed}
        beside = [*listed, *(path for path in everything if path.parent in homes)]
        own = {path: list(filter(_is_labelme, files.of(path))) for path in beside}
        own = {path: found for path, found in own.items() if found or path in listed}
    else:
        own = {path: files.of(path) for path in _images_of(folder, split, config, everything)}
        own = _photographs(own, folder)
        files.warn_of_strays([path for path in own if not own[path]], everything)
    _refuse_shared(own)

    def labels_of(image: Path) -> Sequence[Label]:
        versions = listed[image] | _read_files(image, own[image], config, named)
        return agreed(image, versions) if versions else ()

    images = _with_labels(list(own), labels_of)
    if not images:
        raise InputError(f"the {split} split of {folder} has no images")
    if not any(image.labels for image in images):
        raise Unlabelled(f"found no YOLO, VOC, COCO or LabelMe labels for {split} in {folder}")
    spoiled.warn_of_stretching(folder)
    spoiled.warn_of_prelabels(own)
    # LabelMe is known to show a picture turned.
    labelled = (image.path for image in images if image.labels)
    spoiled.warn_of_turns(p for p in labelled if all(f.suffix.lower() != ".json" for f in own[p]))
    return spoiled.without_skeleton_boxes(spoiled.once_each(images))


def read_class_folders(folder: Path, split: str, named: Namer) -> list[LabelledImage]:
    """Read `SPLIT/CLASS/*`, or `CLASS/*` if it is not split. Each label covers its image."""
    everything = _all_images(folder)
    # A class may be called "test leaves", so only a whole name makes a split.
    roots = {own: p for p in folder.iterdir() if (own := SPLIT_NAMED.get(p.name.lower()))}
    if not roots:
        warn_unsplit(folder, split)
    root = roots.get(split) if roots else folder
    if not root or not (paths := [path for path in everything if root in path.parents]):
        raise InputError(f"the {split} split of {folder} has no images")
    places = {path.parent.relative_to(root).parts for path in paths}
    # Splits further down would all be read as one, and the validation images trained on.
    if places == {()} or any(part.lower() in SPLIT_NAMED for place in places for part in place):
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
    labels = [k for i in images for k in i.labels if not k.crowd and (k.boxed or k.share > 0)]
    counts = Counter(label.category for label in labels if label.graded)
    by_class = ", ".join(f"{counts[index]} of {name}" for index, name in enumerate(classes))
    ungraded, false = len(labels) - counts.total(), sum(len(i.false_finds) for i in images)
    if ungraded or false:
        by_class += f", {ungraded} without a grade; {false} false finds"
    empty = sum(not (image.labels or image.false_finds) for image in images)
    return f"{len(images)} images, {empty} without labels; {by_class}"


def _all_images(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return images_in(folder, recursive=True)


def _images_of(folder: Path, split: str, config: yolo.Config, everything: list[Path]) -> list[Path]:
    if entries := next(filter(None, map(config.content.get, FORMS[split])), None):
        return config.listed_images(entries)
    if (stems := voc.listed_stems(folder, split)) is not None:
        wanted = set(map(folded, stems))
        return [i for i in everything if not wanted.isdisjoint(map(folded, (i.stem, i.name)))]
    return in_split(everything, folder, split)


def _is_labelme(path: Path) -> bool:
    return path.suffix.lower() == ".json" and holds_labels(path)


def _photographs(label_files: dict[Path, list[Path]], folder: Path) -> dict[Path, list[Path]]:
    bare = [image for image, files in label_files.items() if not files]
    copies = drawn_copies(bare, [image for image, files in label_files.items() if files], folder)
    return {image: files for image, files in label_files.items() if image not in copies}


def _refuse_shared(label_files: dict[Path, list[Path]]) -> None:
    owners: dict[Path, Path] = {}
    for image, files in label_files.items():
        for file in files:
            if (owner := owners.setdefault(file, image)) != image:
                raise InputError(f"{file} could label {owner.name} or {image.name}; rename one")


def _read_files(image: Path, files: list[Path], config: yolo.Config, named: Namer) -> Versions:
    try:
        return {file: read_file(file, image, config, named) for file in files}
    except InputError as error:
        if len(files) == 1:
            raise
        both = " and ".join(map(str, files))
        raise InputError(f"{error}\n{image} has labels in {both}; remove any stale one") from error


def _with_labels(paths: list[Path], read: Callable[[Path], Sequence[Label]]) -> list[LabelledImage]:
    images, problems = [], []
    for path in paths:
        try:
            images.append(LabelledImage(path, tuple(read(path))))
        except InputError as error:
            problems += str(error).splitlines()
    if problems:
        raise InputErrors(problems)
    return images
