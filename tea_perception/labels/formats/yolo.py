"""YOLO text labels: a line a label, with a box or a polygon in shares of the image's size."""

from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.yaml_files import read_mapping
from tea_perception.frames.image_files import images_in
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.text import MAX_LABELS_AN_IMAGE, read_text, within_image
from tea_perception.labels.labelled import Label

CLASS_FILES = ("classes.txt", "obj.names", "_darknet.labels")
MAX_TEXT_BYTES = 16_000_000

Names = dict[int, Any]


def find_config(folder: Path) -> dict[str, Any]:
    """Return the content of the folder's `data.yaml`, under whatever name, or nothing."""
    for path in sorted(folder.glob("[!.]*.y*ml")):
        if "names" in (config := read_mapping(path)):
            return config | {"names": read_mapping(path, as_text=True)["names"]}
    return {}


def listed_images(folder: Path, entries: object) -> list[Path]:
    """Return the images of the folders and list files that a config gives for a split."""
    images = []
    for entry in entries if isinstance(entries, list) else [entries]:
        path = _relocated(folder, str(entry))
        if path.is_dir():
            images += images_in(path, recursive=True)
        else:
            lines = read_text(path, MAX_TEXT_BYTES).splitlines()
            images += [_relocated(folder, line.strip()) for line in lines if line.strip()]
    return images


def class_names(path: Path, folder: Path, config: dict[str, Any]) -> Names:
    """Return the classes of a label file: the config's, or else those of the nearest list."""
    if isinstance(names := config.get("names"), list | dict):
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        try:
            return {int(index): name for index, name in numbered}
        except ValueError as error:
            raise InputError(f"the `names` of {folder} must be a list, or be numbered") from error
    for parent in path.parents:
        for name in CLASS_FILES:
            if (parent / name).is_file():
                return dict(enumerate(read_text(parent / name).strip().splitlines()))
        if parent == folder:
            break
    raise InputError(f"{folder} needs a data.yaml with `names`, or a classes.txt")


def read_labels(path: Path, size_xy: tuple[int, int], names: Names, named: Namer) -> list[Label]:
    """Read one image's file, naming every line that cannot be read."""
    lines = read_text(path, MAX_TEXT_BYTES).splitlines()
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if len(numbered) > MAX_LABELS_AN_IMAGE:
        raise InputError(f"{path} is over the limit of {MAX_LABELS_AN_IMAGE:,} labels an image")
    labels, problems = [], []
    for number, line in numbered:
        try:
            labels.append(_parse(line, size_xy, names, named))
        except ValueError as error:
            problems.append(f"{path}, line {number}: {str(error)[:200]}")
    if problems:
        raise InputError("\n".join(problems))
    return labels


def _relocated(folder: Path, entry: str) -> Path:
    """Find a path that may be from another machine, or start with Roboflow's needless `../`."""
    parts = [part for part in entry.replace("\\", "/").split("/") if part not in ("", "..")]
    tails = [folder.joinpath(*parts[start:]) for start in range(len(parts))]
    for path in *tails[:1], folder / entry, *tails[1:]:
        if path.exists():
            return path
    raise InputError(f"{folder} lists {entry[:200]!r}, which does not exist")


def _parse(line: str, size_xy: tuple[int, int], names: Names, named: Namer) -> Label:
    index, *numbers = (float(word) for word in line.split())
    if index not in names:
        raise ValueError(f"class {index:g} is not one of {sorted(names)}")
    category = named(names[int(index)])
    if len(numbers) < 4 or len(numbers) % 2:
        raise ValueError(
            f"found {len(numbers)} numbers after the class; a box has 4 and a polygon 6, 8, ..."
        )
    points = np.reshape(numbers, (-1, 2))
    if not np.all(np.abs(points) <= 2):
        raise ValueError("coordinates must be shares of the image's size, from 0 to 1")
    if len(points) > 2:
        return Label.from_outline(category, within_image(points * size_xy, size_xy))
    centre, size = points * size_xy
    if size.min() < 0:
        raise ValueError("a box cannot have a negative size")
    return Label.from_corners(
        category, within_image([centre - size / 2, centre + size / 2], size_xy)
    )
