"""The training loop, and the run folder that lets it resume."""

import copy
import itertools
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from tea_perception.detection.model_info import ModelInfo
from tea_perception.errors import InputError
from tea_perception.networks.shoot_loss import Targets, shoot_loss
from tea_perception.networks.weights import load_network, read_tensors, write_tensors
from tea_perception.networks.yolov7_tiny import ImprovedYoloV7Tiny
from tea_perception.training.augment import Cropper, Marks, Photograph
from tea_perception.training.data_sets import describe
from tea_perception.training.labels import LabelledImage
from tea_perception.training.optimiser import Optimiser
from tea_perception.training.plan import Plan
from tea_perception.training.team import Team, joined

CHECKPOINT_STEPS = 200
CHECKPOINT_VERSION = 1
AVERAGE_DECAY = 0.998


def start(run: Path | None, plan: Plan) -> Path:
    """Train in a new folder, by default the next in `runs/`, and return the model's path."""
    numbered = (Path("runs", f"{number:03}") for number in itertools.count(1))
    run = run or next(folder for folder in numbered if not folder.exists())
    if run.exists() and any(run.iterdir()):
        raise InputError(f"{run} already holds a run. Continue it with --resume, or name another.")
    torch.manual_seed(plan.recipe.seed)
    if plan.initial:
        network, info = load_network(Path(plan.initial))
    else:
        network = ImprovedYoloV7Tiny(plan.recipe.width)
        info = ModelInfo(plan.recipe.width, plan.recipe.input_size)
    splits = [source.read() for source in plan.sources]
    with joined() as team:
        return _Run(run, plan, network, _info_after(info, plan, splits), team).train(splits)


def resume(run: Path) -> Path:
    """Carry on from the last checkpoint, to the weights that an unbroken run would give."""
    path = run / "checkpoint.safetensors"
    tensors, metadata = read_tensors(path)
    info = ModelInfo.from_metadata(metadata, path)
    saved = json.loads(metadata["run"])
    plan = Plan.from_dict(saved["plan"])
    with joined() as team:
        state = _Run(run, plan, ImprovedYoloV7Tiny(info.width), info, team)
        state.restore(tensors, saved["step"])
        return state.train([source.read() for source in plan.sources])


class _Run:
    def __init__(
        self, folder: Path, plan: Plan, network: nn.Module, info: ModelInfo, team: Team
    ) -> None:
        self.folder, self.plan, self.info, self.team = folder, plan, info, team
        self.device = team.device
        self.network = network.train().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network)
        self.optimiser = Optimiser(self.network, plan.recipe.weight_decay)
        self.step = 0

    def train(self, splits: list[list[LabelledImage]]) -> Path:
        recipe = self.plan.recipe
        if recipe.batch % self.team.size:
            raise InputError(
                f"batch {recipe.batch} does not divide among {self.team.size} processes"
            )
        for source, split in zip(self.plan.sources, splits, strict=True):
            if self.team.leads:
                print(f"{source.folder}: {describe(split)}", flush=True)
        shares = np.array([source.share for source in self.plan.sources])
        network = self.team.share(self.network)
        cropper = Cropper(
            [[Photograph(image, recipe.input_size) for image in split] for split in splits],
            (shares / shares.sum()).tolist(),
            recipe.crop,
            recipe.mosaic,
            recipe.paste,
        )
        # Without hardware for it, bfloat16 is far slower than float32.
        half = torch.cuda.is_available() or torch.cpu._is_avx512_bf16_supported()
        losses: dict[str, float] = {}
        self._save()
        quiet = not self.team.leads
        with tqdm(total=recipe.steps, initial=self.step, mininterval=1, disable=quiet) as progress:
            while self.step < recipe.steps:
                rgb, targets = self._batch(cropper)
                with torch.autocast(self.device.type, torch.bfloat16, enabled=half):
                    raw, mask = network(rgb)
                terms = shoot_loss(raw.float(), mask.float(), targets)
                self._learn(torch.stack(list(terms.values())).sum())
                for name, term in terms.items():
                    losses[name] = 0.99 * losses.get(name, term.item()) + 0.01 * term.item()
                progress.set_postfix(losses, refresh=False)
                progress.update()
                if self.step % CHECKPOINT_STEPS == 0:
                    self._save()
        return self._save()

    def restore(self, tensors: dict[str, Tensor], step: int) -> None:
        def part(name: str) -> dict[str, Tensor]:
            return {k.split("/")[1]: v for k, v in tensors.items() if k.startswith(f"{name}/")}

        self.network.load_state_dict(part("network"))
        self.average.load_state_dict(part("average"))
        self.optimiser.restore(part("optimiser"))
        self.step = step

    def _batch(self, cropper: Cropper) -> tuple[Tensor, Targets]:
        # Seeding by step makes a resumed run see the crops that it would have seen.
        recipe = self.plan.recipe
        crops = [
            cropper.crop(np.random.default_rng([recipe.seed, self.step, index]))
            for index in range(self.team.rank, recipe.batch, self.team.size)
        ]
        images, masks, parts = zip(*crops, strict=True)
        marks = Marks.join(parts)
        image = np.repeat(np.arange(len(parts)), [len(part.grade) for part in parts])
        arrays = (image, marks.xyxy, marks.grade, marks.share, marks.keypoints, np.stack(masks))
        tensors = (torch.from_numpy(array).to(self.device) for array in arrays)
        targets = Targets(*(t.float() if t.is_floating_point() else t for t in tensors))
        return torch.from_numpy(np.stack(images)).to(self.device), targets

    def _learn(self, loss: Tensor) -> None:
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 20.0, error_if_nonfinite=True)
        self.optimiser.step(self.plan.recipe.rate_at(self.step))
        self.step += 1
        decay = min(AVERAGE_DECAY, self.step / (self.step + 10))
        current = self.network.state_dict()
        for name, mean in self.average.state_dict().items():
            if mean.is_floating_point():
                mean.lerp_(current[name], 1 - decay)

    def _save(self) -> Path:
        model = self.folder / "model.safetensors"
        if not self.team.leads:
            return model
        parts = {
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "optimiser": self.optimiser.state(),
        }
        run = {"version": CHECKPOINT_VERSION, "step": self.step, "plan": asdict(self.plan)}
        write_tensors(
            self.folder / "checkpoint.safetensors",
            {f"{name}/{k}": v for name, part in parts.items() for k, v in part.items()},
            self.info.to_metadata() | {"run": json.dumps(run)},
        )
        *earlier, latest = self.info.provenance
        info = replace(self.info, provenance=(*earlier, latest | {"steps_done": self.step}))
        write_tensors(model, parts["average"], info.to_metadata())
        return model


def _info_after(info: ModelInfo, plan: Plan, splits: list[list[LabelledImage]]) -> ModelInfo:
    labels = [label for split in splits for image in split for label in image.labels]
    heads = set(info.trained_heads)
    if any(label.polygons for label in labels):
        heads.add("mask")
    if any(np.isfinite(label.keypoints).any() for label in labels):
        heads.add("keypoints")
    # Names only: a model gets passed around, and paths tell of the machine that made it.
    data = [
        {
            "name": Path(source.folder).name,
            "images": len(split),
            "share": source.share,
            "background": source.background,
            "corrected": bool(source.corrections),
        }
        for source, split in zip(plan.sources, splits, strict=True)
    ]
    entry = {"data": data, "recipe": asdict(plan.recipe) | {"width": info.width}}
    return replace(
        info,
        input_size=plan.recipe.input_size,
        trained_heads=tuple(sorted(heads)),
        provenance=(*info.provenance, entry),
    )
