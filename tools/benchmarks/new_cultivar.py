"""Follow docs/training.md on a simulated cultivar that no model has met, and score each side of it.

    ./run python tools/benchmarks/new_cultivar.py OUT [--model M.safetensors] [TRAIN_OPTION...]

The simulator's truth stands in for the person who corrects the labels. Rows and views are kept in
the folder, so that a second run with another `--name` only trains and scores.
"""

import argparse
import os
import time
from contextlib import closing, redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np

from tea_perception import cli
from tea_perception.core.arrays import Pixels
from tea_perception.evaluation.matching import match
from tea_perception.evaluation.mistakes import pair_boxes
from tea_perception.evaluation.scoring import score
from tea_perception.frames.image_files import write_rgb
from tea_perception.frames.pose import Pose
from tea_perception.labels.data_sets import read_split
from tea_perception.labels.formats import coco, labelme
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.models.catalogue import SHIPPED_WEIGHTS
from tea_perception.output.records import read_records
from tea_perception.simulation.plant.variety import CULTIVARS
from tea_perception.simulation.recording import record
from tea_perception.simulation.rendering.shading import render
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.sensor import SENSORS
from tea_perception.simulation.training.labelling import Labeller
from tea_perception.simulation.training.writing import as_a_person_marks
from tea_perception.simulation.truth import FRAME_ID, Truth

SLATE = replace(
    CULTIVARS["green"],
    youngest=((0.36, 0.52, 0.56), (0.28, 0.44, 0.50)),
    oldest=((0.28, 0.44, 0.46), (0.20, 0.36, 0.38)),
)
"""Blue-green, where the simulator's four cultivars are green, yellow, pale and purple."""
SEEDS = {"train": range(7000, 7008), "val": range(7008, 7010), "test": range(7010, 7013)}
VIEWS_A_ROW, _FRAMES_APART = 5, 3
_SIZE_XY = SENSORS["d405"].camera.width, SENSORS["d405"].camera.height
_SLIP_PX = 0.5, 4.0
"""σ of a point that shows, and of a hidden one."""
_CLEAR_SHARE = 0.3
"""Of a shoot, for a person to add it where the model missed it."""


def photograph(folder: Path, seeds: range) -> None:
    """Write Gazebo's views, 15 cm apart, and their exact labels."""
    images = []
    for seed in seeds:
        scene = Scene(Scenario(seed, "green", VIEWS_A_ROW * _FRAMES_APART, speed=0.5))
        scene.poses, scene.sway = scene.poses[::_FRAMES_APART], scene.sway[::_FRAMES_APART]
        sight = Sight(scene.plant)
        with closing(scene.render()) as views:
            for number, ((rgb, _), pose) in enumerate(zip(views, scene.poses, strict=True)):
                write_rgb(path := folder / f"{seed}_{number}.png", rgb)
                images.append(LabelledImage(path, _exact(scene, sight, pose, rgb)))
    coco.write_images(folder / coco.FILE_NAME, images, _SIZE_XY)


def _exact(scene: Scene, sight: Sight, pose: Pose, rgb: Pixels) -> tuple[Label, ...]:
    view = render(sight, scene.sensor.camera, pose, np.random.default_rng(0), matt=True)
    labels = Labeller(sight)(scene.sensor.camera, pose, view, None, rgb)
    return as_a_person_marks(list(labels.values()))


def correct(folder: Path, views: Path) -> None:
    """Do as a person would: mend true boxes, delete false ones, add clear misses, and guess
    at hidden points. LabelMe's files hold no depth and no mask."""
    rng = np.random.default_rng(0)
    exact = {image.path.name: image.labels for image in read_split(views, "train")}
    for image in read_split(folder, "train"):
        labels = exact[image.path.name]
        boxes = (np.reshape([k.xyxy for k in own], (-1, 4)) for own in (labels, image.labels))
        proposed = pair_boxes(next(boxes), next(boxes))[0]
        kept = [k for row, k in enumerate(labels) if row in proposed or k.share >= _CLEAR_SHARE]
        for points in (label.keypoints for label in kept):
            points[:, :2] += rng.normal(
                0, np.where(points[:, 3:] == 1, *_SLIP_PX), (len(points), 2)
            )
        labelme.write_labels(image.path, _SIZE_XY, kept, ["simulated truth"] * len(kept))


def report(title: str, model: Path, rows: list[Path], scratch: Path) -> None:
    harvests = []
    for row in rows:
        tea("pick", row, "--target-frame", FRAME_ID, "--model", model, "--json", scratch)
        harvests.append(match(read_records(scratch), Truth.read(row), ""))
    print(f"{title}, simulated\n{score(harvests).table()}\n", flush=True)


def tea(*words: object) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        if status := cli.main([str(word) for word in words]):
            raise SystemExit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    add = parser.add_argument
    add("folder", type=Path)
    add("--model", type=Path, default=SHIPPED_WEIGHTS, help="with its .onnx beside it")
    add("--name", default="tuned", help="of this run, within the folder")
    add("--others", type=Path, nargs="+", default=[], help="rows of the usual cultivars")
    arguments, training = parser.parse_known_args()
    folder, before = arguments.folder, arguments.model.with_suffix(".onnx")
    rows, run = [folder / "rows" / str(seed) for seed in SEEDS["test"]], folder / arguments.name
    record_garden(folder)

    started = time.perf_counter()
    for split in "train", "val":
        tea("prelabel", folder / "views" / split, run / "garden" / split, "--model", before)
        correct(run / "garden" / split, folder / "views" / split)
    data, after = ("--data", run / "garden"), run / "garden.onnx"
    tea("train", *data, "--from", arguments.model, "--out", run / "run", *training)
    tea("export", run / "run" / "model.safetensors", after, *data)
    print(f"The steps took {(time.perf_counter() - started) / 60:.1f} minutes\n")

    for kind, own in ("The new cultivar", rows), ("Other rows", arguments.others):
        for when, model in (("before", before), ("after", after)) if own else ():
            report(f"{kind}, {when}", model, own, run / "picks.jsonl")


def record_garden(folder: Path) -> None:
    CULTIVARS["green"] = SLATE
    for seed in SEEDS["test"]:
        if not (row := folder / "rows" / str(seed)).joinpath("bag").exists():
            record(row, Scenario(seed, "green"))
    for split in "train", "val":
        if not (folder / "views" / split / coco.FILE_NAME).exists():
            photograph(folder / "views" / split, SEEDS[split])


if __name__ == "__main__":
    main()
