"""Labelled pictures of simulated rows, as a COCO data set."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from tqdm import tqdm

from tea_perception.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.image_files import write_rgb
from tea_perception.frames.pose import Pose
from tea_perception.simulation.plant import grow
from tea_perception.simulation.shading import View, render
from tea_perception.simulation.sight import Sight
from tea_perception.simulation.variety import FIRST_TRAINING_SEED
from tea_perception.simulation.viewpoint import looking_at_row, pinhole
from tea_perception.training.formats import coco
from tea_perception.training.labels import Label, LabelledImage

SIZE_XY = (960, 540)
VIEWS_A_PLANT = 6
MAX_IMAGES = 100_000
_SMALLEST_LABEL_PX = 12


def write_training_images(folder: Path, count: int, first_plant: int = 0) -> None:
    """Write `count` images and their labels to `folder/train`."""
    split = folder / "train"
    if not 1 <= count <= MAX_IMAGES:
        raise InputError(f"the number of images must be from 1 to {MAX_IMAGES:,}, not {count}")
    if split.exists():
        raise InputError(f"{split} already exists; name a new folder")
    views = [min(VIEWS_A_PLANT, count - done) for done in range(0, count, VIEWS_A_PLANT)]
    seeds = [FIRST_TRAINING_SEED + first_plant + index for index in range(len(views))]
    images: list[LabelledImage] = []
    with (
        ProcessPoolExecutor(min(os.cpu_count() or 1, len(seeds)), get_context("spawn")) as pool,
        tqdm(total=count, unit="image") as progress,
    ):
        for batch in pool.map(partial(_photograph_plant, split), seeds, views):
            images += batch
            progress.update(len(batch))
    coco.write_images(split / coco.FILE_NAME, images, SIZE_XY)


def label_view(sight: Sight, camera: Camera, pose: Pose, view: View) -> tuple[Label, ...]:
    """Label every shoot of which something shows."""
    shoots = sight.plant.shoots
    share, visible = sight.visible_share(camera, pose), sight.visible_keypoints(camera, pose)
    points = pose.inverse().apply(shoots.keypoints)
    pixels = camera.project(points) + 0.5
    labels = []
    for index, window in enumerate(ndimage.find_objects(view.shoot + 1)):
        if window is None or (own := view.shoot[window] == index).sum() < _SMALLEST_LABEL_PX:
            continue
        rows, columns = window
        body_m = np.median(view.depth_m[window][own])
        behind_px = (points[index, :, 2] - body_m) / body_m * camera.fx
        keypoints = np.column_stack([pixels[index], behind_px, visible[index]])
        keypoints[shoots.grade[index] + 2 :] = np.nan
        contours, _ = cv2.findContours(
            own.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        corner = (columns.start + 0.5, rows.start + 0.5)
        polygons = tuple(contour[:, 0] + corner for contour in contours if len(contour) > 2)
        xyxy = np.array([columns.start, rows.start, columns.stop, rows.stop], float)
        labels.append(Label(int(shoots.grade[index]), xyxy, polygons, keypoints, share[index]))
    return tuple(labels)


def _photograph_plant(folder: Path, seed: int, views: int) -> list[LabelledImage]:
    sight, rng = Sight(grow(seed)), np.random.default_rng([seed, 1])
    images = []
    for number in range(views):
        # Wider than a recording's range on every side, up to looking straight down.
        camera = pinhole(*SIZE_XY, rng.uniform(0.48, 0.75) * SIZE_XY[0])
        pose = looking_at_row(
            along_m=rng.uniform(-0.4, 0.4),
            distance_m=rng.uniform(0.17, 0.36),
            pitch=np.radians(rng.triangular(25, 42, 90)),
            yaw=rng.uniform(-np.pi, np.pi),
            roll=rng.normal(0, 0.05),
        )
        view = render(sight, camera, pose, rng)
        path = folder / f"{seed}_{number}.jpg"
        write_rgb(path, cv2.GaussianBlur(view.rgb, (3, 3), rng.uniform(0.4, 0.8)))
        images.append(LabelledImage(path, label_view(sight, camera, pose, view)))
    return images
