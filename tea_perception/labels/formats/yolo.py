"""YOLO text labels: a line a label, with a box, a polygon or a pose in shares of the image."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError
from tea_perception.core.grades import KEYPOINTS
from tea_perception.core.yaml_files import read_mapping
from tea_perception.frames.image_files import images_in
from tea_perception.labels import checks
from tea_perception.labels.classes import Namer
from tea_perception.labels.formats.shapes import within_image
from tea_perception.labels.formats.text import faults_at, read_text
from tea_perception.labels.labelled import Label

CLASS_FILES = ("classes.txt", "obj.names", "_darknet.labels")
MAX_TEXT_BYTES = 16_000_000
_FORM = "YOLO"

Names = dict[int, Any]


@dataclass(frozen=True)
class Scheme:
    """What the numbers of a line mean."""

    names: Names
    pose_shape: tuple[int, ...] = ()
    """How many keypoints follow the box, and whether each has 2 numbers or 3."""
    pose_names: Any = None
    """A list, or one for each class."""


class Config:
    """A folder's `data.yaml`, under whatever name. It is empty where there is none."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._schemes = folder, dict[Path, Scheme]()
        self.content: dict[str, Any] = {}
        for path in sorted(folder.glob("[!.]*")):
            if path.suffix.lower() in (".yaml", ".yml") and "names" in (
                found := read_mapping(path)
            ):
                self.content = found | {"names": read_mapping(path, as_text=True)["names"]}
                break

    def listed_images(self, entries: object) -> list[Path]:
        """Return the images of the folders and list files that it gives for a split."""
        images = []
        for entry in entries if isinstance(entries, list) else [entries]:
            path = self._located(str(entry))
            if path.is_dir():
                images += images_in(path, recursive=True)
            else:
                lines = filter(None, map(str.strip, read_text(path, MAX_TEXT_BYTES).splitlines()))
                images += [self._located(line, path.parent) for line in lines]
        return list(dict.fromkeys(images))

    def for_file(self, path: Path) -> Scheme:
        if path.parent not in self._schemes:
            names = self._class_names(path)
            with faults_at(f"the kpt_shape of {self._folder}", _FORM):
                shape = tuple(map(int, self.content.get("kpt_shape") or ()))
                if shape and shape[1:] not in ((2,), (3,)):
                    raise ValueError("it must be [keypoints, 2] or [keypoints, 3]")
            self._schemes[path.parent] = Scheme(names, shape, self.content.get("kpt_names"))
        return self._schemes[path.parent]

    def _class_names(self, path: Path) -> Names:
        """Return its own classes, or else those of the list nearest to a label file."""
        if isinstance(names := self.content.get("names"), list | dict):
            numbered = names.items() if isinstance(names, dict) else enumerate(names)
            with faults_at(f"the `names` of {self._folder} must be a list, or be numbered", _FORM):
                return {int(index): name for index, name in numbered}
        for parent in path.absolute().parents:
            for file in sorted(parent.glob("*")):
                if file.name.lower() in CLASS_FILES:
                    return dict(enumerate(read_text(file).strip().splitlines()))
            if parent == self._folder.absolute():
                break
        raise InputError(f"{self._folder} needs a data.yaml with `names`, or a classes.txt")

    @cached_property
    def _roots(self) -> list[Path]:
        """Where `path:` may lead. A copy's own files come before those of the original."""
        stated = [
            p for p in _guesses(self._folder, str(self.content.get("path") or ".")) if p.is_dir()
        ]
        inner = [root for root in stated if root.resolve().is_relative_to(self._folder.resolve())]
        return [*inner, self._folder, *stated]

    def _located(self, entry: str, *beside: Path) -> Path:
        bases = dict.fromkeys([*self._roots, *beside])
        # The whole entry anywhere comes before a mere tail of it.
        for path in chain.from_iterable(
            zip(*(_guesses(base, entry) for base in bases), strict=True)
        ):
            if path.exists():
                return path
        raise InputError(f"{self._folder} lists {entry[:200]!r}, which does not exist")


def read_labels(path: Path, size_xy: tuple[int, int], scheme: Scheme, named: Namer) -> list[Label]:
    """Read one image's file, naming every line that cannot be read."""
    lines = read_text(path, MAX_TEXT_BYTES).splitlines()
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    with faults_at(path, _FORM):
        checks.check_count(len(numbered))
    labels, problems = [], []
    for number, line in numbered:
        try:
            with faults_at(f"{path}, line {number}", _FORM):
                labels.append(_parse(line, size_xy, scheme, named))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return labels


def _guesses(folder: Path, entry: str) -> list[Path]:
    """Where a path from another machine, or with Roboflow's needless `../`, may lie now."""
    parts = [part for part in entry.replace("\\", "/").split("/") if part not in ("", "..")]
    tails = [folder.joinpath(*parts[start:]) for start in range(len(parts))]
    return [*tails[:1], folder / entry, *tails[1:]]


def _parse(line: str, size_xy: tuple[int, int], scheme: Scheme, named: Namer) -> Label:
    index, *rest = (float(word) for word in line.split())
    if index not in scheme.names:
        raise ValueError(f"class {index:g} is not one of {sorted(scheme.names)}")
    category, numbers = named(scheme.names[int(index)]), np.array(rest)
    if len(numbers) > 4 and (shape := scheme.pose_shape or _undeclared_pose(numbers)):
        if len(numbers) != 4 + np.prod(shape):
            raise ValueError(f"found {len(numbers)} numbers, but kpt_shape is {list(shape)}")
        box, names = _box(category, numbers[:4], size_xy), _pose_names(scheme, int(index), shape[0])
        return _posed(box, names, numbers[4:].reshape(shape), size_xy)
    if len(numbers) < 4 or len(numbers) % 2:
        raise ValueError(
            f"found {len(numbers)} numbers after the class; a box has 4 and a polygon 6, 8, ... "
            "Keypoints need kpt_shape in data.yaml."
        )
    if len(numbers) > 4:
        return Label.from_outline(category, within_image(_pixels(numbers, size_xy), size_xy))
    return _box(category, numbers, size_xy)


def _pixels(shares: Floats, size_xy: tuple[int, int]) -> Floats:
    if not np.all(np.abs(shares) <= 2):
        raise ValueError("coordinates must be shares of the image's size, from 0 to 1")
    return shares.reshape(-1, 2) * size_xy


def _box(category: int, shares: Floats, size_xy: tuple[int, int]) -> Label:
    centre, size = _pixels(shares, size_xy)
    if size.min() < 0:
        raise ValueError("a box cannot have a negative size")
    corners = within_image([centre - size / 2, centre + size / 2], size_xy)
    return Label.from_corners(category, corners)


def _undeclared_pose(numbers: Floats) -> tuple[int, ...]:
    """With visibilities a pose cannot be a polygon. Without, it has the numbers of a heptagon."""
    if len(numbers) == 4 + 3 * len(KEYPOINTS) and set(numbers[6::3]) <= {0, 1, 2}:
        return len(KEYPOINTS), 3
    if len(numbers) == 4 + 2 * len(KEYPOINTS):
        centre, size, *points = numbers.reshape(-1, 2)
        in_box = np.asarray((np.abs([size, *points] - centre) <= size).all(1))
        if not in_box[0] and (in_box[1:] | ~np.any(points, 1)).all():
            raise ValueError(
                "this looks like a box with keypoints, not a polygon; put `kpt_shape: [5, 2]` in "
                "data.yaml"
            )
    return ()


def _pose_names(scheme: Scheme, index: int, count: int) -> list[int]:
    names = scheme.pose_names
    if isinstance(names, dict):
        names = names.get(index, names.get(str(index)))
    if not names and count == len(KEYPOINTS):
        names = KEYPOINTS
    if len(names or ()) != count:
        raise ValueError(f"name its {count} keypoints in kpt_names, from {', '.join(KEYPOINTS)}")
    return checks.keypoints_named(names)


def _posed(box: Label, names: list[int], rows: Floats, size_xy: tuple[int, int]) -> Label:
    xy = _pixels(rows[:, :2], size_xy)
    # Without visibilities every line holds all points, and those that a shoot lacks are padding.
    exists = (np.array(names) <= box.category + 1) & (xy > 0).any(1)
    state = rows[:, 2] if rows.shape[1] == 3 else 2 * exists
    return checks.with_points(box, names, np.column_stack([xy, state]))
