"""Rendering training pictures on every core: into a COCO data set, or into a stream."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from tea_perception.core.errors import InputError
from tea_perception.frames.image_files import upright_size, write_rgb
from tea_perception.labels import pictures
from tea_perception.labels.formats import coco
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.simulation.plant.variety import FIRST_TRAINING_SEED
from tea_perception.simulation.training.cuttings import Cuttings
from tea_perception.simulation.training.photographing import Kind, photograph_plant

VIEWS_A_PLANT = 6
MAX_IMAGES = 100_000
_SURE = 0.5
"""A data set holds no chances, so a shoot with less is neither a target nor background."""
_cuttings = Cuttings()
"""A worker's own, since they are too large to send with each plant."""

Job = Callable[[int, int], list[LabelledImage]]


def write_data_set(
    folder: Path, count: int, first_plant: int, kind: Kind, cuttings: Cuttings, workers: int = 0
) -> None:
    """Write `count` images and their labels to `folder/train`."""
    split = folder / "train"
    if split.exists():
        raise InputError(f"{split} already exists; name a new folder")
    job = partial(_write_images, split, kind)
    images = list(_rendered(job, count, first_plant, cuttings, workers))
    coco.write_images(split / coco.FILE_NAME, images, upright_size(images[0].path))


def write_stream(
    folder: Path, count: int, first_plant: int, kind: Kind, cuttings: Cuttings, workers: int = 0
) -> None:
    """Write a file a picture, which `train --stream` takes up at once. Those it holds are kept."""
    list(_rendered(partial(_write_pictures, folder, kind), count, first_plant, cuttings, workers))


def _rendered(
    job: Job, count: int, first_plant: int, cuttings: Cuttings, workers: int
) -> Iterator[LabelledImage]:
    if not 1 <= count <= MAX_IMAGES:
        raise InputError(f"the number of images must be from 1 to {MAX_IMAGES:,}, not {count}")
    views = [min(VIEWS_A_PLANT, count - done) for done in range(0, count, VIEWS_A_PLANT)]
    seeds = [FIRST_TRAINING_SEED + first_plant + index for index in range(len(views))]
    workers = min(max(workers, 0) or os.cpu_count() or 1, len(seeds))
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (cuttings,))
    try:
        with tqdm(total=count, unit="image", mininterval=1) as progress:
            for done, images in zip(views, pool.map(job, seeds, views), strict=True):
                yield from images
                progress.update(done)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(cuttings: Cuttings) -> None:
    global _cuttings
    _cuttings = cuttings
    cv2.setNumThreads(1)


def _write_images(folder: Path, kind: Kind, seed: int, count: int) -> list[LabelledImage]:
    images = []
    for number, (picture, labels) in enumerate(photograph_plant(seed, count, kind, _cuttings)):
        write_rgb(path := folder / f"{seed}_{number}.jpg", picture.rgb)
        images.append(LabelledImage(path, as_a_person_marks(labels)))
    return images


def _write_pictures(folder: Path, kind: Kind, seed: int, count: int) -> list[LabelledImage]:
    paths = [folder / f"{seed}_{number}{pictures.SUFFIX}" for number in range(count)]
    if not paths[-1].exists():
        views = photograph_plant(seed, count, kind, _cuttings)
        for path, (picture, _) in zip(paths, views, strict=True):
            picture.write(path)
    return []


def as_a_person_marks(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Leave out the shoots that do not show, and the nodes under the last leaf that does."""
    marked = []
    for label in (label for label in labels if label.chance > 0):
        keypoints = label.keypoints.copy()
        keypoints[label.category + 2 :] = np.nan
        share = label.share * (label.chance >= _SURE)
        marked.append(replace(label, keypoints=keypoints, share=share, chance=1.0))
    return tuple(marked)
