"""The networks of a model that a run trains, each with its own samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from tea_perception.core.errors import InputError
from tea_perception.models.model_info import ModelInfo
from tea_perception.networks.losses.targets import Raw
from tea_perception.networks.network import Network
from tea_perception.training.lessons import CropLesson, Lesson
from tea_perception.training.photographs import load_photographs
from tea_perception.training.plan import Plan
from tea_perception.training.proposals import proposals_for
from tea_perception.training.run_folder import PROPOSALS
from tea_perception.training.tasks import TEACHINGS, Splits
from tea_perception.training.windows import WindowCropper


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


def courses_of(plan: Plan, info: ModelInfo, splits: Splits, folder: Path) -> list[Course]:
    recipe, teaching = plan.recipe, TEACHINGS[info.task]
    weights = np.array([source.share for source in plan.sources])
    shares = (weights / weights.sum()).tolist()
    sets = load_photographs(splits, recipe.input_size, teaching.tiled)
    courses = []
    if recipe.batch:
        courses.append(Course("", teaching.lesson(sets, shares, recipe), recipe.batch))
    if recipe.windows and info.reader:
        proposals = proposals_for(splits, plan.initial, folder / PROPOSALS)
        lesson = CropLesson(WindowCropper(sets, shares, proposals), recipe)
        courses.append(Course("reader", lesson, recipe.windows))
    if not courses:
        raise InputError("--batch 0 trains only a close reader, which needs --windows and --reader")
    return courses


class Pupils(nn.Module):
    """Runs the network of each course. The model's other networks stay as they are."""

    def __init__(self, model: Network, courses: Sequence[Course]) -> None:
        super().__init__()
        self.model, self._courses = model, courses
        parts = {course.part for course in courses}
        model.requires_grad_("" in parts)
        if model.reader:
            model.reader.requires_grad_("reader" in parts)

    def forward(self, inputs: Sequence[tuple[Tensor, ...]]) -> list[Raw]:
        pairs = zip(self._courses, inputs, strict=True)
        return [course.network_in(self.model)(*own) for course, own in pairs]
