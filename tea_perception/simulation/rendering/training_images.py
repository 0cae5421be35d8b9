"""Labelled pictures of simulated rows, as a COCO data set."""

import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from tea_perception.core.arrays import Ints, Pixels
from tea_perception.core.errors import InputError
from tea_perception.frames.image_files import write_rgb
from tea_perception.labels.formats import coco
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.simulation.plant.clutter import grippers
from tea_perception.simulation.plant.mesh import Mesh
from tea_perception.simulation.plant.plant import grow_stretch
from tea_perception.simulation.plant.variety import FIRST_TRAINING_SEED, Variety
from tea_perception.simulation.rendering.cuttings import Cuttings
from tea_perception.simulation.rendering.labelling import label_view
from tea_perception.simulation.rendering.lens import Focus, develop
from tea_perception.simulation.rendering.shading import render
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.rendering.views import (
    SIZE_XY,
    TILE_XY,
    close_view,
    free_view,
    passing_view,
)
from tea_perception.simulation.sensor import Sensor

VIEWS_A_PLANT = 5
SHEETS_A_PLANT = 2
MAX_IMAGES = 100_000
_CLOSE_STRETCH_M, _STRETCH_M, _WIDE_STRETCH_M = 0.45, 0.8, 1.2
_MATT_SHARE = 0.65
"""Of a sensor's views, since integrators try the model in a simulator first."""
_BACKDROP_SHARE = 0.9
"""Of the views, which have a photograph behind the foliage, if there are any."""
_THINNED_SHARE = 0.2
"""Of the plants, so that more of the photograph shows."""
_PLUCKED_SHARE = 0.5
"""Of the plants. On a real bush in summer, most tender leaves are on no shoot."""
_cuttings = Cuttings()
"""A worker's own, since they are too large to send with each plant."""


@dataclass(frozen=True)
class Kind:
    cultivar: str = ""
    sensor: Sensor | None = None
    """With one, the views are those of its passes along a row."""
    close: bool = False
    """Whether an image is a sheet of small views, each of one shoot."""


def write_training_images(
    folder: Path,
    count: int,
    first_plant: int = 0,
    kind: Kind = Kind(),
    photographs: Sequence[LabelledImage] = (),
) -> None:
    """Write `count` images and their labels to `folder/train`.

    Real photographs, if any, lend their leaves' patterns, and stand behind some plants.
    """
    split = folder / "train"
    if not 1 <= count <= MAX_IMAGES:
        raise InputError(f"the number of images must be from 1 to {MAX_IMAGES:,}, not {count}")
    if split.exists():
        raise InputError(f"{split} already exists; name a new folder")
    each = SHEETS_A_PLANT if kind.close else VIEWS_A_PLANT
    views = [min(each, count - done) for done in range(0, count, each)]
    seeds = [FIRST_TRAINING_SEED + first_plant + index for index in range(len(views))]
    images: list[LabelledImage] = []
    workers, cuttings = min(os.cpu_count() or 1, len(seeds)), Cuttings.of(photographs)
    with (
        ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (cuttings,)) as pool,
        tqdm(total=count, unit="image") as progress,
    ):
        for batch in pool.map(partial(_photograph_plant, split, kind), seeds, views):
            images += batch
            progress.update(len(batch))
    coco.write_images(split / coco.FILE_NAME, images, SIZE_XY)


def _start_worker(cuttings: Cuttings) -> None:
    global _cuttings
    _cuttings = cuttings
    cv2.setNumThreads(1)


def _photograph_plant(folder: Path, kind: Kind, seed: int, count: int) -> list[LabelledImage]:
    rng = np.random.default_rng(seed)
    variety = Variety.draw(rng, kind.cultivar)
    if not kind.sensor:
        variety = _widened(variety, rng)
    length_m = _CLOSE_STRETCH_M if kind.close else _WIDE_STRETCH_M if kind.sensor else _STRETCH_M
    plant = grow_stretch(variety, length_m, rng, _cuttings.leaves)
    tools = grippers(int(rng.integers(1, 4)), _STRETCH_M, rng)
    sight = Sight(replace(plant, mesh=Mesh.join([plant.mesh, tools])))
    width, height = TILE_XY if kind.close else SIZE_XY
    images = []
    for number in range(count):
        rgb, labels = np.empty((*SIZE_XY[::-1], 3), np.uint8), []
        for x, y in product(range(0, SIZE_XY[0], width), range(0, SIZE_XY[1], height)):
            rgb[y : y + height, x : x + width], own = _photograph(sight, kind, rng)
            labels += [_shifted(label, np.array([x, y])) for label in own]
        path = folder / f"{seed}_{number}.jpg"
        write_rgb(path, rgb)
        images.append(LabelledImage(path, tuple(labels)))
    return images


def _widened(variety: Variety, rng: np.random.Generator) -> Variety:
    """Go beyond the recorded rows: thin or dense, plucked over, and with other buds."""
    thinned = _cuttings.backdrops and rng.random() < _THINNED_SHARE
    fullness = rng.uniform(0.4, 0.7) if thinned else rng.uniform(1, 1.6)
    shoots, decoys = min(fullness, 1) * np.array([variety.shoots_per_m2, variety.decoys_per_m2])
    gone = shoots * rng.uniform(0.3, 0.7) * (rng.random() < _PLUCKED_SHARE)
    return replace(
        variety,
        fullness=fullness,
        shoots_per_m2=shoots - gone,
        decoys_per_m2=decoys + 2 * gone,
        bud_lean=rng.uniform(1, 2.6),
        bud_girth=rng.uniform(0.65, 1.05),
    )


def _photograph(
    sight: Sight, kind: Kind, rng: np.random.Generator
) -> tuple[Pixels, tuple[Label, ...]]:
    sensor = kind.sensor
    if kind.close:
        camera, pose, distance_m = close_view(sight, sensor, rng)
    else:
        camera, pose, distance_m = passing_view(sensor, rng) if sensor else free_view(sight, rng)
    view = render(sight, camera, pose, rng, bool(sensor) and rng.random() < _MATT_SHARE)
    backed = _cuttings.backdrops and rng.random() < _BACKDROP_SHARE
    backdrop = _cuttings.backdrop((camera.width, camera.height), rng) if backed else None
    focus = Focus(distance_m, 1, 0) if sensor else Focus.near(distance_m, rng)
    rgb = develop(view, focus, backdrop, rng)
    if sensor:
        # It meters the whole bush and the ground, and does not brighten dark shoots.
        rgb = cv2.convertScaleAbs(rgb, alpha=rng.uniform(0.6, 1))
    return rgb, label_view(sight, camera, pose, view, focus, rgb)


def _shifted(label: Label, xy: Ints) -> Label:
    return replace(
        label,
        xyxy=label.xyxy + np.tile(xy, 2),
        polygons=tuple(polygon + xy for polygon in label.polygons),
        keypoints=label.keypoints + np.append(xy, (0, 0)),
    )
