"""Print how many detections on real bushes are shoots, and how their leaves are counted.

    ./run python tools/model/judged_shoots.py DATA/tea-leaf-age/val

These pictures were searched at six scales, so a detection that has no verdict counts as false.
"""

import argparse
from pathlib import Path

import numpy as np

from tea_perception.core.grades import GRADES
from tea_perception.detection.shoots import bud_ends
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.evaluation.judged import FALSE, RIGHT, Detections, held_against
from tea_perception.frames.image_files import images_in, read_rgb
from tea_perception.labels.label_files import VERDICTS
from tea_perception.labels.labelled import LabelledImage
from tea_perception.labels.verdicts import apply_verdicts

LEAF_COUNTS = Path(__file__).with_name("tea_leaf_age_val_grades.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("split", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--threshold", type=float, default=0.0)
    arguments = parser.parse_args()
    model, paths = AnyModel(arguments.model), images_in(arguments.split / "images")
    judged = apply_verdicts(arguments.split / VERDICTS, [LabelledImage(p, ()) for p in paths])
    counted = apply_verdicts(
        LEAF_COUNTS, [LabelledImage(LEAF_COUNTS.with_name(p.name), ()) for p in paths]
    )
    parts, confusion = [], np.zeros((len(GRADES), len(GRADES)), int)
    for image, graded in zip(judged, counted, strict=True):
        answer = model(read_rgb(image.path), arguments.threshold)
        assert answer.keypoints_xy is not None
        grade, score = answer.findings.category, answer.findings.score
        ends_xy = bud_ends(answer.keypoints_xy, grade)
        parts.append(held_against(image, ends_xy, grade, score))
        error = held_against(graded, ends_xy, grade, score).grade_error
        known = np.isfinite(error)
        np.add.at(confusion, ((grade - error)[known].astype(int), grade[known]), 1)
    kind = Detections.join(parts).kind
    right, false = np.sum(kind == RIGHT), np.sum(kind == FALSE)
    shoots = sum(label.share > 0 for image in judged for label in image.labels)
    print(f"Real: precision {right / (right + false):.0%} of {right + false} detections")
    print(f"Real: recall {right / shoots:.0%} of {shoots} shoots")
    for name, row in zip(GRADES, confusion, strict=True):
        print(f"{name:4} called {', '.join(f'{g}: {n}' for g, n in zip(GRADES, row, strict=True))}")


if __name__ == "__main__":
    main()
