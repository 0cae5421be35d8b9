"""The networks of a model that a run trains, each with its own samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from tea_perception.core.errors import InputError
from tea_perception.models.catalogue import Task
from tea_perception.models.model_info import ModelInfo
from tea_perception.networks.losses.targets import Raw
from tea_perception.networks.network import Network
from tea_perception.training.lessons import Crops, DiseaseLesson, Lesson, ReaderLesson, ShootLesson
from tea_perception.training.plan import Plan, Source
from tea_perception.training.run_folder import PROPOSALS
from tea_perception.training.samples.bank import Bank, most_px
from tea_perception.training.samples.feeds import DataSetFeed, Feed, StreamFeed
from tea_perception.training.samples.lesion_crops import Cropper, WholeViews
from tea_perception.training.samples.photographs import load_photographs
from tea_perception.training.samples.proposals import NO_PROPOSALS, Proposals, proposals_for
from tea_perception.training.tasks import Splits


@dataclass(frozen=True)
class Course:
    part: str
    """The name of its network within the model's. The first network has none."""
    lesson: Lesson
    samples: int
    """A step."""

    def network_in(self, model: Network) -> Network:
        network = model.get_submodule(self.part)
        assert isinstance(network, Network)
        return network


def courses_of(
    plan: Plan, info: ModelInfo, splits: Splits, folder: Path, device: torch.device
) -> list[Course]:
    recipe, reader = plan.recipe, info.reader if plan.recipe.windows else None
    if not recipe.batch and not reader:
        raise InputError("--batch 0 trains only a close reader, which needs --windows and --reader")
    if info.task is not Task.GRADING:
        sets, shares = load_photographs(splits, recipe.input_size), _shares(plan.sources)
        crops: Crops = WholeViews(sets, shares, recipe.crop)
        if info.task is Task.DETECTION:
            crops = Cropper(sets, shares, recipe.crop, recipe.mosaic, recipe.paste)
        return [Course("", DiseaseLesson(crops, recipe, device), recipe.batch)]
    proposals = (
        proposals_for(splits, plan.initial, folder / PROPOSALS, device.type) if reader else []
    )
    bank = bank_of(plan.sources, splits, device, proposals)
    courses = [Course("", ShootLesson(bank, recipe), recipe.batch)] if recipe.batch else []
    if reader:
        courses.append(Course("reader", ReaderLesson(bank, reader.window), recipe.windows))
    return courses


def bank_of(
    sources: Sequence[Source],
    splits: Splits,
    device: torch.device,
    proposals: Sequence[Proposals] = (),
) -> Bank:
    room_px, found = most_px(device), proposals or [NO_PROPOSALS] * len(splits)
    feeds: list[Feed] = [
        StreamFeed(Path(source.folder), room_px)
        if source.stream
        else DataSetFeed(split, own, room_px)
        for source, split, own in zip(sources, splits, found, strict=True)
    ]
    return Bank(feeds, _shares(sources), device)


def _shares(sources: Sequence[Source]) -> list[float]:
    weights = np.array([source.share for source in sources])
    return list(weights / weights.sum())


class Pupils(nn.Module):
    """Runs the network of each course. The model's other networks stay as they are."""

    def __init__(self, model: Network, courses: Sequence[Course]) -> None:
        super().__init__()
        self.model, self._courses = model, courses
        parts = {course.part for course in courses}
        model.requires_grad_("" in parts)
        if model.reader:
            model.reader.requires_grad_("reader" in parts)

    def forward(self, inputs: Sequence[Tensor]) -> list[Raw]:
        pairs = zip(self._courses, inputs, strict=True)
        return [course.network_in(self.model)(own) for course, own in pairs]
