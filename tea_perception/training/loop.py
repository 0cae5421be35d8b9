"""The training loop."""

import copy
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from tea_perception.core.errors import InputError
from tea_perception.core.reader_config import ReaderConfig
from tea_perception.labels.data_sets import describe
from tea_perception.labels.labelled import LabelledImage
from tea_perception.models.model_info import ModelInfo
from tea_perception.models.weights import build_network, load_network
from tea_perception.networks.architectures.close_reader import CloseReader
from tea_perception.networks.network import Network
from tea_perception.training.courses import Course, Pupils, courses_of
from tea_perception.training.optimiser import Optimiser
from tea_perception.training.plan import Plan
from tea_perception.training.run_folder import MODEL, Checkpoint, new_folder
from tea_perception.training.tasks import TEACHINGS
from tea_perception.training.team import Team, joined

REPORT_STEPS = 20
CHECKPOINT_S = 30
AVERAGE_DECAY = 0.998
_LESSON = "box_loss"
"""The name of the lesson's state in a checkpoint."""


def start(folder: Path | None, plan: Plan, info: ModelInfo) -> Path:
    """Train the model that `info` describes in a new folder, and return its path."""
    folder, recipe = new_folder(folder), plan.recipe
    torch.manual_seed(recipe.seed)
    network = load_network(Path(plan.initial))[0] if plan.initial else build_network(info)
    splits = [source.read(info) for source in plan.sources]
    plan = replace(plan, recipe=replace(recipe, steps=recipe.steps_for(sum(map(len, splits)))))
    untaught = set(info.trained_heads) - TEACHINGS[info.task].heads(splits)
    if recipe.reader:
        if "keypoints" in untaught:
            raise InputError(
                "a new reader must learn the depth of keypoints, which only simulated images have. "
                "Add some with --data or --stream, or leave out --reader."
            )
        network.reader = CloseReader(ReaderConfig.of_width(recipe.reader))
    parts = dict.fromkeys(("network", "average"), network.state_dict())
    if untaught:
        parts["memory"] = network.state_dict()
    first = Checkpoint(plan, plan.info_after(info, splits), 0, parts | {"optimiser": {}})
    with joined() as team:
        return _Run(folder, first, splits, team).train()


def resume(folder: Path) -> Path:
    """Carry on from the last checkpoint, to the weights that an unbroken run would give."""
    checkpoint = Checkpoint.read(folder)
    splits = [source.read(checkpoint.info) for source in checkpoint.plan.sources]
    with joined() as team:
        return _Run(folder, checkpoint, splits, team).train()


class _Run:
    def __init__(
        self, folder: Path, checkpoint: Checkpoint, splits: list[list[LabelledImage]], team: Team
    ) -> None:
        self.folder, self.team, self.device = folder, team, team.device
        self.plan, self.info, self.step = checkpoint.plan, checkpoint.info, checkpoint.step
        recipe, self.seconds = self.plan.recipe, checkpoint.seconds
        if recipe.minutes and team.size > 1:
            raise InputError("processes must agree on their last step; give --steps, not --minutes")
        for source, split in zip(self.plan.sources, splits, strict=True):
            if team.leads and not source.stream:
                print(f"{source.folder}: {describe(split, self.info.classes)}", flush=True)
        blank = build_network(self.info).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.networks: dict[str, Network] = {}
        for name in checkpoint.parts.keys() - {"optimiser", _LESSON}:
            self.networks[name] = copy.deepcopy(blank).train(name == "network")
            self.networks[name].load_state_dict(checkpoint.parts[name])
        self.courses = courses_of(self.plan, self.info, splits, folder, self.device)
        for samples in (course.samples for course in self.courses):
            if samples % team.size:
                raise InputError(f"batch {samples} does not divide among {team.size} processes")
        self.pupils = {name: Pupils(model, self.courses) for name, model in self.networks.items()}
        self._parameters: list[Tensor] = [
            p for p in self.networks["network"].parameters() if p.requires_grad
        ]
        self._floats = {
            name: [x for x in network.state_dict().values() if x.is_floating_point()]
            for name, network in self.networks.items()
        }
        self.optimiser = Optimiser(self.networks["network"], recipe)
        self.optimiser.restore(checkpoint.parts["optimiser"])
        # The reader's lesson carries nothing from step to step.
        self.state = self.courses[0].lesson.state.to(self.device)
        self.state.load_state_dict(checkpoint.parts.get(_LESSON, {}), False)

    def train(self) -> Path:
        recipe, team = self.plan.recipe, self.team
        network = team.share(self.pupils["network"])
        torch.backends.cudnn.benchmark = True
        self._save()
        total = None if recipe.minutes else recipe.steps
        bar = tqdm(total=total, initial=self.step, mininterval=1, disable=not team.leads)
        recent: list[Tensor] = []
        started, saved_s = time.monotonic() - self.seconds, self.seconds
        with bar, _deferred_signals() as interruptions:
            while self._progress < 1 and not interruptions:
                terms = self._losses(network)
                recent.append(torch.stack(list(terms.values())))
                self._learn(recent[-1].sum())
                recent[-1], self.seconds = recent[-1].detach(), time.monotonic() - started
                bar.update()
                # Reading a loss waits for the GPU, so it is not done at every step.
                if len(recent) == REPORT_STEPS:
                    means, recent = torch.stack(recent).mean(0).tolist(), []
                    bar.set_postfix(dict(zip(terms, means, strict=True)), refresh=False)
                    if self.seconds > saved_s + CHECKPOINT_S or not np.isfinite(means).all():
                        self._save()
                        saved_s = self.seconds
            self._save()
        if self._progress < 1:
            print(
                f"saved step {self.step}; go on with: tea-perception train --resume {self.folder}"
            )
            raise KeyboardInterrupt
        return self.folder / MODEL

    def _losses(self, network: nn.Module) -> dict[str, Tensor]:
        own = self.networks["network"]
        inputs, targets = zip(*map(self._batch, self.courses), strict=True)
        # Without hardware for it, bfloat16 is far slower than float32.
        half = own.BFLOAT16_ON_CPU and torch.cpu._is_avx512_bf16_supported()
        with torch.autocast(self.device.type, torch.bfloat16, half or self.device.type == "cuda"):
            raws = network(inputs)
            with torch.no_grad():
                memory = self.pupils.get("memory")
                remembered = memory(inputs) if memory else [None] * len(raws)
        terms: dict[str, Tensor] = {}
        for course, raw, wanted, former in zip(
            self.courses, raws, targets, remembered, strict=True
        ):
            raw = tuple(part.float() for part in raw)
            terms |= course.lesson.losses(course.network_in(own), raw, wanted, former)
        return terms

    def _batch(self, course: Course) -> tuple[Tensor, Any]:
        # Seeding by step makes a resumed run see the samples that it would have seen.
        rng = np.random.default_rng([self.plan.recipe.seed, self.step, self.team.rank])
        return course.lesson.batch(self.step, course.samples // self.team.size, rng)

    @property
    def _progress(self) -> float:
        return self.plan.recipe.progress_at(self.step, self.seconds)

    def _learn(self, loss: Tensor) -> None:
        network = self.networks["network"]
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 20.0)
        self.optimiser.step(self.plan.recipe.rate_at(self.step, self._progress))
        self.step += 1
        network.anneal(self._progress)
        self.team.agree(self.state.buffers())
        decay = min(AVERAGE_DECAY, self.step / (self.step + 10))
        torch._foreach_lerp_(self._floats["average"], self._floats["network"], 1 - decay)

    def _save(self) -> None:
        if not torch.stack(torch._foreach_norm(self._parameters)).isfinite().all():
            raise InputError(f"training diverged by step {self.step}; lower --learning-rate")
        if self.team.leads:
            parts = {name: network.state_dict() for name, network in self.networks.items()}
            parts["optimiser"] = self.optimiser.state()
            parts[_LESSON] = self.state.state_dict()
            Checkpoint(self.plan, self.info, self.step, parts, self.seconds).write(self.folder)


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM, so that the step under way can be finished and saved."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
