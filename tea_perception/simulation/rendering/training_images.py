"""Labelled pictures of simulated rows, as a COCO data set."""

import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from tea_perception.core.arrays import length
from tea_perception.core.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.image_files import write_rgb
from tea_perception.frames.pose import Pose
from tea_perception.labels.formats import coco
from tea_perception.labels.labelled import LabelledImage
from tea_perception.simulation.plant.clutter import grippers
from tea_perception.simulation.plant.mesh import Mesh
from tea_perception.simulation.plant.plant import grow_stretch
from tea_perception.simulation.plant.variety import FIRST_TRAINING_SEED, Variety
from tea_perception.simulation.rendering.cuttings import Cuttings
from tea_perception.simulation.rendering.labelling import label_view
from tea_perception.simulation.rendering.lens import Focus, develop
from tea_perception.simulation.rendering.shading import render
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.sensor import Sensor
from tea_perception.simulation.viewpoint import (
    DISTANCE_RANGE_M,
    PITCH_RANGE_RAD,
    looking_at,
    looking_at_row,
    pinhole,
)

SIZE_XY = (704, 416)
VIEWS_A_PLANT = 5
MAX_IMAGES = 100_000
_STRETCH_M, _WIDE_STRETCH_M = 0.8, 1.2
_MATT_SHARE = 0.65
"""Of a sensor's views, since integrators try the model in a simulator first."""
_BACKDROP_SHARE = 0.9
"""Of the views, which have a photograph behind the foliage, if there are any."""
_THINNED_SHARE = 0.3
"""Of the plants, so that more of the photograph shows."""
_BUD_PX = (14, 70, 105)
"""The least, likeliest and most length of a typical bud in a picture, on a log scale."""
_cuttings = Cuttings()
"""A worker's own, since they are too large to send with each plant."""


def write_training_images(
    folder: Path,
    count: int,
    first_plant: int = 0,
    cultivar: str = "",
    photographs: Sequence[LabelledImage] = (),
    sensor: Sensor | None = None,
) -> None:
    """Write `count` images and their labels to `folder/train`.

    Real photographs, if any, lend their leaves' patterns, and stand behind some plants. With a
    sensor, the views are those of its passes along a row.
    """
    split = folder / "train"
    if not 1 <= count <= MAX_IMAGES:
        raise InputError(f"the number of images must be from 1 to {MAX_IMAGES:,}, not {count}")
    if split.exists():
        raise InputError(f"{split} already exists; name a new folder")
    views = [min(VIEWS_A_PLANT, count - done) for done in range(0, count, VIEWS_A_PLANT)]
    seeds = [FIRST_TRAINING_SEED + first_plant + index for index in range(len(views))]
    images: list[LabelledImage] = []
    workers, cuttings = min(os.cpu_count() or 1, len(seeds)), Cuttings.of(photographs)
    with (
        ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (cuttings,)) as pool,
        tqdm(total=count, unit="image") as progress,
    ):
        for batch in pool.map(partial(_photograph_plant, split, cultivar, sensor), seeds, views):
            images += batch
            progress.update(len(batch))
    coco.write_images(split / coco.FILE_NAME, images, SIZE_XY)


def _start_worker(cuttings: Cuttings) -> None:
    global _cuttings
    _cuttings = cuttings
    cv2.setNumThreads(1)


def _photograph_plant(
    folder: Path, cultivar: str, sensor: Sensor | None, seed: int, views: int
) -> list[LabelledImage]:
    rng = np.random.default_rng(seed)
    variety = Variety.draw(rng, cultivar)
    if _cuttings.backdrops and rng.random() < _THINNED_SHARE:
        thinned = rng.uniform(0.4, 0.7)
        variety = replace(
            variety,
            fullness=thinned,
            shoots_per_m2=thinned * variety.shoots_per_m2,
            decoys_per_m2=thinned * variety.decoys_per_m2,
        )
    length_m = _WIDE_STRETCH_M if sensor else _STRETCH_M
    plant = grow_stretch(variety, length_m, rng, _cuttings.leaves)
    tools = grippers(int(rng.integers(1, 4)), _STRETCH_M, rng)
    sight = Sight(replace(plant, mesh=Mesh.join([plant.mesh, tools])))
    images = []
    for number in range(views):
        camera, pose, distance_m = (
            _passing_view(sensor, rng) if sensor else _choose_view(sight, rng)
        )
        view = render(sight, camera, pose, rng, bool(sensor) and rng.random() < _MATT_SHARE)
        backed = _cuttings.backdrops and rng.random() < _BACKDROP_SHARE
        backdrop = _cuttings.backdrop(SIZE_XY, rng) if backed else None
        focus = Focus(distance_m, 1, 0) if sensor else Focus.near(distance_m, rng)
        rgb = develop(view, focus, backdrop, rng)
        if sensor:
            # It meters the whole bush and the ground, and does not brighten dark shoots.
            rgb = cv2.convertScaleAbs(rgb, alpha=rng.uniform(0.6, 1))
        path = folder / f"{seed}_{number}.jpg"
        write_rgb(path, rgb)
        images.append(LabelledImage(path, label_view(sight, camera, pose, view, focus, rgb)))
    return images


def _passing_view(sensor: Sensor, rng: np.random.Generator) -> tuple[Camera, Pose, float]:
    """Look at the row's crest, from a little beyond a recording's range on every side."""
    camera = pinhole(*SIZE_XY, sensor.camera.fx * SIZE_XY[0] / sensor.camera.width)
    distance_m = rng.uniform(*DISTANCE_RANGE_M) * rng.uniform(0.85, 1.1) + sensor.stand_off_m
    pitch = rng.uniform(*PITCH_RANGE_RAD) + rng.normal(0, 0.08)
    pose = looking_at_row(rng.uniform(-0.25, 0.25), distance_m, pitch, rng.uniform(-np.pi, np.pi))
    return camera, pose, distance_m


def _choose_view(sight: Sight, rng: np.random.Generator) -> tuple[Camera, Pose, float]:
    """Aim at a shoot from 10 to 50 cm and from level to overhead, from outside the foliage."""
    tip, base = sight.plant.shoots.keypoints[:, :2].swapaxes(0, 1)
    bud_m = np.median(length(tip - base))
    central = np.flatnonzero((np.abs(base[:, :2]) < 0.22).all(1))
    while True:
        distance_m, bud_px = rng.uniform(0.1, 0.5), np.exp(rng.triangular(*np.log(_BUD_PX)))
        focal_px = np.clip(bud_px * distance_m / bud_m, 0.47 * SIZE_XY[0], 3 * SIZE_XY[0])
        pitch = rng.uniform(55, 90) if rng.random() < 0.15 else rng.triangular(5, 28, 65)
        aim = max(base[rng.choice(central, 3)], key=lambda point: point[2])
        # Lower, so that the bush fills the picture and not the sky.
        aim = aim - (0, 0, rng.uniform(0, 0.3) * SIZE_XY[1] * distance_m / focal_px)
        pose = looking_at(aim, distance_m, np.radians(pitch), rng.uniform(-np.pi, np.pi))
        spread = rng.uniform(-0.4, 0.4, (60, 2)) * SIZE_XY / focal_px
        rays = np.column_stack([spread, np.ones(len(spread))]) @ pose.rotation.T
        reach = sight.cast(pose.translation, rays).reach / distance_m
        if np.mean(reach < 0.55) < 0.15 and np.mean(reach < 1.3) > 0.1:
            return pinhole(*SIZE_XY, focal_px), pose, distance_m
