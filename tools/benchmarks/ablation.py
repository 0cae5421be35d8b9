"""Train and evaluate the variants that Hong et al. 2024 compare, and print a table.

    ./run python tools/benchmarks/ablation.py DATA OUT [--only NAME...] [OPTIONS OF train...]

Each starts from the `paper-base` preset. Run it again to carry on after an interruption.
"""

import argparse
import sys
from pathlib import Path

from tea_perception.cli import main as command
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.evaluation.evaluate import evaluate_model
from tea_perception.labels.data_sets import read_split
from tea_perception.training.recipe import CBAM_PLACES
from tea_perception.training.run_folder import CHECKPOINT, MODEL

COMPARED_LOSSES = ("nwd-iou", "diou", "giou", "alpha-iou", "mpdiou")
VARIANTS = {
    "base": [],
    **{f"cbam-{place}": ["--cbam", place] for place in CBAM_PLACES if place != "none"},
    "sppf": ["--pooling", "sppf"],
    **{loss: ["--box-loss", loss] for loss in COMPARED_LOSSES},
    "improved": ["--cbam", "8", "--pooling", "sppf", "--box-loss", "nwd-iou"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    arguments, options = parser.parse_known_args()
    images = read_split(arguments.data, "val")
    rows = ["| Variant | mAP@0.5 | AP, grades ignored |", "|---|---|---|"]
    for name in arguments.only:
        run = arguments.out / name
        start = ["--data", str(arguments.data), "--out", str(run), "--preset", "paper-base"]
        flags = (
            ["--resume", str(run)]
            if (run / CHECKPOINT).exists()
            else [*start, *options, *VARIANTS[name]]
        )
        if status := command(["train", *flags]):
            sys.exit(status)
        evaluation, _ = evaluate_model(AnyModel(run / MODEL), images)
        rows.append(f"| {name} | {evaluation.mean_ap:.3f} | {evaluation.ungraded.ap:.3f} |")
    print("\n".join(rows))


if __name__ == "__main__":
    main()
