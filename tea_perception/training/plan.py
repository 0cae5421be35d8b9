"""Everything that decides a training run's result."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tea_perception.core.errors import InputError
from tea_perception.core.reader_config import ReaderConfig
from tea_perception.frames.image_files import images_in
from tea_perception.labels.corrections import apply_corrections
from tea_perception.labels.labelled import LabelledImage
from tea_perception.labels.layouts import read_for
from tea_perception.labels.verdicts import apply_verdicts, read_training_split
from tea_perception.models.catalogue import Task
from tea_perception.models.model_info import ModelInfo
from tea_perception.training.recipe import SHAPE_OPTIONS, Recipe
from tea_perception.training.tasks import TEACHINGS


@dataclass(frozen=True)
class Source:
    folder: str
    share: float = 1.0
    """Its weight in the draw of crops."""
    background: bool = False
    """A plain folder of images that hold nothing to find."""
    corrections: str | None = None
    stream: bool = False
    """A folder that `simulate --stream` fills, perhaps while the run goes on."""

    def read(self, info: ModelInfo) -> list[LabelledImage]:
        folder = Path(self.folder)
        if self.stream:
            return []
        if self.background:
            if not (paths := images_in(folder, recursive=True)):
                raise InputError(f"{folder} holds no images")
            return [LabelledImage(path, ()) for path in paths]
        if info.task is not Task.GRADING:
            return read_for(info, folder, "train")
        images, verdicts = read_training_split(folder)
        if self.corrections:
            images = apply_corrections(Path(self.corrections), images)
        for path in verdicts:
            images = apply_verdicts(path, images)
        return images


@dataclass(frozen=True)
class Plan:
    sources: tuple[Source, ...]
    initial: str | None
    """The model to go on from; None starts from random weights."""
    recipe: Recipe

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Plan":
        sources = tuple(Source(**source) for source in saved["sources"])
        return cls(sources, saved["initial"], Recipe(**saved["recipe"]))

    def info_after(self, info: ModelInfo, splits: list[list[LabelledImage]]) -> ModelInfo:
        """Return a model's description with this run added."""
        teaching = TEACHINGS[info.task]
        # Names only: a model gets passed around, and paths tell of the machine that made it.
        data = [
            {
                "name": Path(source.folder).name,
                "images": len(split),
                "share": source.share,
                "background": source.background,
                "corrected": bool(source.corrections),
                "stream": source.stream,
            }
            for source, split in zip(self.sources, splits, strict=True)
        ]
        recipe = asdict(self.recipe) | {name: getattr(info, name) for name in SHAPE_OPTIONS}
        recipe = {name: value for name, value in recipe.items() if name not in teaching.unused}
        if self.recipe.reader:
            # The calibration describes the errors of the reader that this one replaces.
            reader = ReaderConfig.of_width(self.recipe.reader)
            info = replace(info, reader=reader, calibration=None, calibrated_on="")
        return replace(
            info,
            input_size=self.recipe.input_size,
            trained_heads=tuple(sorted({*info.trained_heads, *teaching.heads(splits)})),
            provenance=(*info.provenance, {"data": data, "recipe": recipe}),
        )
