"""How each task's data sets are laid out, and how their classes are named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tea_perception.core.grades import grade_named
from tea_perception.labels.classes import Namer, among
from tea_perception.labels.data_sets import Unlabelled, read_class_folders, read_split
from tea_perception.labels.labelled import LabelledImage
from tea_perception.labels.verdicts import read_judged
from tea_perception.models.catalogue import Task
from tea_perception.models.model_info import ModelInfo


@dataclass(frozen=True)
class Layout:
    read: Callable[[Path, str, Namer], list[LabelledImage]]
    namer: Callable[[Sequence[str]], Namer]
    """From a model's classes."""


LAYOUTS = {
    Task.GRADING: Layout(read_split, lambda _: grade_named),
    Task.DETECTION: Layout(read_split, among),
    Task.CLASSIFICATION: Layout(read_class_folders, among),
}


def read_for(info: ModelInfo, folder: Path, split: str) -> list[LabelledImage]:
    """Read a split in the layout of a model's task, with that model's classes."""
    layout = LAYOUTS[info.task]
    return layout.read(folder, split, layout.namer(info.classes))


def read_to_score(info: ModelInfo, folder: Path, split: str) -> list[LabelledImage]:
    """As `read_for`, but a split of shoots that has no ordinary labels gives its verdicts."""
    try:
        return read_for(info, folder, split)
    except Unlabelled:
        if info.task is Task.GRADING and (judged := read_judged(folder, split)):
            return judged
        raise


def are_verdicts(images: Sequence[LabelledImage]) -> bool:
    """Whether they judge some finds, and so must be matched by points and not by boxes."""
    return any(image.false_finds or not image.complete for image in images)
