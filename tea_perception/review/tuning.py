"""The process that trains on a review's verdicts, checks on the held-out ones, and exports."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tea_perception.core.errors import InputError, needs_extra, report
from tea_perception.core.files import replacing
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.evaluation.judged import Judged
from tea_perception.labels.verdicts import read_judged
from tea_perception.review.tuner import COMPARISON, MODEL, STAGE

_RECIPE: dict[str, Any] = {"batch": 8, "crop": 192, "mosaic": 0.0, "windows": 32}
_RECIPE |= {"optimiser": "adamw", "learning_rate": 0.0004}
"""A verdict is on one small place, so small crops teach as much, and suit a laptop's CPU."""
_OWN_SHARE = 2.0
"""Of the samples, against 1 for all other data sets."""


def tune(data: Path, run: Path, start: Path, steps: int, rehearsal: Sequence[Path]) -> None:
    with needs_extra("train", "tuning"):
        import torch

        from tea_perception.training import export, loop, planning

    held_out, threads = read_judged(data, "val"), torch.get_num_threads()

    def checked(model: Path, name: str) -> Judged:
        print(f"{STAGE}Checking the {name} model on the held-out bushes", flush=True)
        opened = AnyModel(model)
        # Opening a model holds torch to two threads, for the whole process.
        torch.set_num_threads(threads)
        return Judged(opened, tqdm(held_out))

    before = checked(start, "present").figures()
    print(f"{STAGE}Preparing the pictures, then training", flush=True)
    shares = [_OWN_SHARE, *(1 / len(rehearsal) for _ in rehearsal)]
    sources = planning.weigh_sources([data, *rehearsal], [], shares, [], None)
    plan = planning.plan_run(sources, None, None, start, _RECIPE | {"steps": steps})
    trained = loop.start(run / "training", *plan)
    tuned = checked(trained, "tuned")
    after = tuned.figures(tuned.best_threshold)
    print(f"{STAGE}Exporting", flush=True)
    for name in Path(MODEL), Path(MODEL).with_suffix(".safetensors"):
        export.export(trained, run / name, after.threshold)
    worse = after.ap < before.ap or after.f1 < before.f1
    comparison = {"before": asdict(before), "after": asdict(after), "worse": worse}
    with replacing(run / COMPARISON) as scratch:
        scratch.write_text(json.dumps(comparison))


if __name__ == "__main__":
    data, run, start, steps, *others = sys.argv[1:]
    try:
        tune(Path(data), Path(run), Path(start), int(steps), list(map(Path, others)))
    except (InputError, OSError) as error:
        report(error)
        sys.exit(1)
