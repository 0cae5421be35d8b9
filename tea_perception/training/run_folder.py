"""A run's folder: the model so far, and a checkpoint from which to resume."""

import itertools
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from torch import Tensor

from tea_perception.core.errors import InputError
from tea_perception.models.model_info import ModelInfo
from tea_perception.models.weights import read_tensors, write_tensors
from tea_perception.training.plan import Plan

CHECKPOINT_VERSION = 1
CHECKPOINT = "checkpoint.safetensors"
MODEL = "model.safetensors"
PROPOSALS = "proposals.npz"


@dataclass(frozen=True)
class Checkpoint:
    plan: Plan
    info: ModelInfo
    step: int
    parts: dict[str, dict[str, Tensor]]
    """The state of `network`, `average`, `optimiser` and, if any, `memory` and `box_loss`."""
    seconds: float = 0.0
    """Spent on its steps so far."""

    def write(self, folder: Path) -> None:
        run = {"version": CHECKPOINT_VERSION, "step": self.step, "plan": asdict(self.plan)}
        run["seconds"] = self.seconds
        write_tensors(
            folder / CHECKPOINT,
            {f"{name}/{k}": v for name, part in self.parts.items() for k, v in part.items()},
            self.info.to_metadata() | {"run": json.dumps(run)},
        )
        *earlier, latest = self.info.provenance
        info = replace(self.info, provenance=(*earlier, latest | {"steps_done": self.step}))
        write_tensors(folder / MODEL, self.parts["average"], info.to_metadata())

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        path = folder / CHECKPOINT
        tensors, metadata = read_tensors(path)
        info = ModelInfo.from_metadata(metadata, path)
        saved = json.loads(metadata.get("run", "{}"))
        if saved.get("version") != CHECKPOINT_VERSION:
            raise InputError(f"{path} is not a checkpoint of version {CHECKPOINT_VERSION}")
        parts: dict[str, dict[str, Tensor]] = {"optimiser": {}}
        for key, tensor in tensors.items():
            name, _, rest = key.partition("/")
            parts.setdefault(name, {})[rest] = tensor
        return cls(
            Plan.from_dict(saved["plan"]), info, saved["step"], parts, saved.get("seconds", 0)
        )


def new_folder(wanted: Path | None) -> Path:
    """Return a folder that holds no run: by default the next in `runs/`."""
    numbered = (Path("runs", f"{number:03}") for number in itertools.count(1))
    folder = wanted or next(folder for folder in numbered if not folder.exists())
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Continue its run with --resume, or name another.")
    return folder
