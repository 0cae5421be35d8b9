"""From what a user asks for to the plan of a run."""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tea_perception.core.errors import InputError
from tea_perception.labels.classes import Collector
from tea_perception.labels.layouts import LAYOUTS
from tea_perception.models.catalogue import ARCHITECTURES, SHOOT_ARCHITECTURE, Task
from tea_perception.models.model_info import ModelInfo
from tea_perception.models.weights import read_tensors
from tea_perception.training.plan import Plan, Source
from tea_perception.training.recipe import SHAPE_OPTIONS, recipe_from
from tea_perception.training.tasks import TEACHINGS, Teaching

BACKGROUND_SHARE = 0.05


def weigh_sources(
    data: list[Path],
    streams: list[Path],
    shares: list[float] | None,
    backgrounds: list[Path],
    corrections: Path | None,
) -> tuple[Source, ...]:
    """Give the backgrounds a small fixed part of the crops. Corrections are for the first set."""
    if not data and (corrections or not streams):
        raise InputError("name a data set with --data DIR")
    folders = [str(folder.resolve()) for folder in (*data, *streams)]
    shares = shares or [1.0] * len(folders)
    if len(shares) != len(folders) or not all(0 < share < math.inf for share in shares):
        raise InputError(
            f"--share needs {len(folders)} numbers above 0, one for each --data and then --stream"
        )
    sources = [Source(f, shares[n], stream=n >= len(data)) for n, f in enumerate(folders)]
    if corrections:
        sources[0] = replace(sources[0], corrections=str(corrections.resolve()))
    for folder in backgrounds:
        share = BACKGROUND_SHARE * sum(shares) / len(backgrounds)
        sources.append(Source(str(folder.resolve()), share, background=True))
    return tuple(sources)


def plan_run(
    sources: tuple[Source, ...],
    network: str | None,
    preset: str | None,
    initial: Path | None,
    given: dict[str, Any],
) -> tuple[Plan, ModelInfo]:
    """Return the plan, and the description of the model that it starts from.

    Without a preset or a model, a shipped network is trained further, and any other is new.
    """
    architecture = ARCHITECTURES[network or SHOOT_ARCHITECTURE]
    if initial := initial or (None if preset else architecture.weights):
        info = ModelInfo.from_metadata(read_tensors(initial)[1], initial)
        if network not in (None, info.architecture):
            raise InputError(f"{initial} is a model of {info.architecture}, not of {network}")
        _refuse_unused(info.architecture, TEACHINGS[info.task], sources, given)
        recipe = recipe_from(info.architecture, "", {"input_size": info.input_size} | given)
        return Plan(sources, str(initial), recipe), info

    teaching = TEACHINGS[architecture.task]
    _refuse_unused(architecture.name, teaching, sources, given)
    recipe = recipe_from(architecture.name, preset or "scratch", given)
    info = ModelInfo(
        input_size=recipe.input_size,
        threshold=teaching.threshold,
        classes=teaching.classes or _classes_in(sources, architecture.task),
        architecture=architecture.name,
        **{name: getattr(recipe, name) for name in SHAPE_OPTIONS if name not in teaching.unused},
    )
    return Plan(sources, None, recipe), info


def _refuse_unused(
    name: str, teaching: Teaching, sources: tuple[Source, ...], given: dict[str, Any]
) -> None:
    flags = {key for source in sources for key, value in asdict(source).items() if value}
    if unused := (flags | given.keys()) & set(teaching.unused):
        raise InputError(f"--{min(unused).replace('_', '-')} does not apply to {name}")


def _classes_in(sources: tuple[Source, ...], task: Task) -> tuple[str, ...]:
    collector = Collector()
    for source in sources:
        if not source.background:
            LAYOUTS[task].read(Path(source.folder), "train", collector)
    if len(collector.classes) < TEACHINGS[task].least_classes:
        raise InputError(
            f"the data has only the class {collector.classes[0]!r}, and a classifier needs two. "
            "Name the folder that holds train/ and val/, each with a folder a class."
        )
    return collector.classes
