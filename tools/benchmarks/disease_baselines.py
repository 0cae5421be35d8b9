"""What the disease sets give away without a network, scored by the evaluator that scores one.

./run python tools/benchmarks/disease_baselines.py DATA
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Floats
from tea_perception.core.boxes import box_iou
from tea_perception.evaluation.evaluate import evaluate
from tea_perception.frames.image_files import read_rgb, upright_size
from tea_perception.health.findings import Findings
from tea_perception.labels.classes import Collector
from tea_perception.labels.data_sets import read_class_folders, read_split
from tea_perception.labels.labelled import LabelledImage

BOXES_A_CLASS = 10
NEIGHBOURS = 5


def paper_colour(image: LabelledImage) -> Floats:
    """Return the median colour of the image's edge, where there is seldom any leaf."""
    rgb = read_rgb(image.path)
    return np.median(np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), 0)


def usual_boxes(images: Sequence[LabelledImage]) -> Findings:
    """Return, in shares of an image, the boxes of each class that hit most of its labels."""
    labels = [(label, upright_size(image.path)) for image in images for label in image.labels]
    boxes = np.array([label.xyxy / (size * 2) for label, size in labels])
    categories, rows = np.array([label.category for label, _ in labels]), []
    for category in np.unique(categories):
        own = boxes[categories == category]
        hits = box_iou(own[:, None], own) >= 0.5
        for _ in range(BOXES_A_CLASS):
            best = hits.sum(1).argmax()
            rows.append((own[best], hits[best].sum() / len(images), category))
            hits = hits & ~hits[best]
    return Findings(*map(np.array, zip(*rows, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data

    named = Collector()
    train, val = (read_class_folders(data / "tea-diseases", s, named) for s in ("train", "val"))
    known, wanted = (np.array([i.labels[0].category for i in split]) for split in (train, val))
    tree = cKDTree([paper_colour(image) for image in train])
    votes = known[tree.query([paper_colour(image) for image in val], NEIGHBOURS)[1]]
    commonest, by_paper = np.bincount(known).argmax(), [np.bincount(v).argmax() for v in votes]
    print(f"tea-diseases, the commonest class: accuracy {np.mean(wanted == commonest):.3f}")
    print(f"tea-diseases, the paper's colour: accuracy {np.mean(wanted == by_paper):.3f}")

    for name in "tomato-leaves", "grape-leaves":
        named = Collector()
        train, val = (read_split(data / name, split, named) for split in ("train", "val"))
        usual = usual_boxes(train)
        found = [
            Findings(usual.xyxy * (upright_size(image.path) * 2), usual.score, usual.category)
            for image in val
        ]
        figures, _ = evaluate(val, found, tuple(sorted(named.classes, key=named)), 0.0)
        print(
            f"{name}, the same boxes for every image: mAP@0.5 {figures.mean_ap:.3f}, "
            f"AP with classes ignored {figures.ungraded.ap:.3f}"
        )


if __name__ == "__main__":
    main()
