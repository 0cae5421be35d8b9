"""Have the teacher read everything that a detector finds in some folders of real pictures.

    ./run python tools/model/judge.py TEACHER DETECTOR --images DIR OUT.json

Each find gets the detector's `ends` and score `found`, and the teacher's score `read`. Those that
may be shoots also get its `points` and `leaves`.
"""

import argparse
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from teacher import DEVICE, PRETRAINED, WINDOW, Teacher
from tqdm import tqdm

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.detection.detector import Detector
from tea_perception.detection.rereading import least_span_px
from tea_perception.detection.shoots import Shoots, bud_ends
from tea_perception.frames.image_files import images_in, read_rgb
from tea_perception.models.weights import read_tensors
from tea_perception.reading.reader import Reader, Readings

SCALES = (0.6, 1.25)
"""Of the size at which the detector usually meets a picture."""
LEAST_FOUND, MOST_FINDS, LEAST_READ = 0.02, 100, 0.08
_PICTURES_A_BATCH, _JITTER = 24, 0.06


def searched(detector: Detector, path: Path) -> tuple[Pixels, Shoots]:
    rgb = read_rgb(path)
    usual = detector.info.input_size / max(rgb.shape)
    parts = [detector.propose(rgb, LEAST_FOUND, s * usual, MOST_FINDS) for s in SCALES]
    return rgb, Shoots.join(parts)


def read_again(
    reader: Reader, images: Sequence[Pixels], ends_xy: Floats, least_px: Floats
) -> list[Readings]:
    """Return four readings of each window, each a little apart, and two of them mirrored."""
    rng, readings = np.random.default_rng(0), []
    for mirrored in (False, True) * 2:
        xy = ends_xy + rng.normal(0, _JITTER, ends_xy.shape) * least_px[:, None, None]
        readings.append(reader(images, xy, least_px, mirrored))
    return readings


def judged(reader: Reader, views: Sequence[tuple[Pixels, Shoots]]) -> list[list[dict[str, Any]]]:
    found = Shoots.join([shoots for _, shoots in views])
    owner = np.repeat(np.arange(len(views)), [len(shoots) for _, shoots in views])
    ends_xy, least_px = found.bud_ends, least_span_px(found)
    first = reader([views[n][0] for n in owner.tolist()], ends_xy, least_px)
    finds = [
        {"ends": xy.round(1).tolist(), "found": round(score, 3), "read": round(read, 3)}
        for xy, score, read in zip(ends_xy, found.score.tolist(), first.score.tolist(), strict=True)
    ]
    rows = np.flatnonzero(first.score > LEAST_READ)
    better_xy = bud_ends(first.keypoints.xy, first.grade_probabilities.argmax(1))[rows]
    again = read_again(reader, [views[n][0] for n in owner[rows]], better_xy, least_px[rows])
    score = np.mean([read.score for read in again], 0)
    grades = np.mean([read.grade_probabilities for read in again], 0)
    xy = np.median([read.keypoints.xy for read in again], 0)
    for row, read, leaves, points in zip(rows, score.tolist(), grades, xy, strict=True):
        finds[row] |= {
            "read": round(read, 3),
            "leaves": leaves.round(2).tolist(),
            "points": points.round(1).tolist(),
        }
    return [[finds[row] for row in np.flatnonzero(owner == n)] for n in range(len(views))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("teacher", type=Path)
    add("detector", type=Path)
    add("--images", type=Path, nargs=2, action="append", default=[], metavar=("DIR", "OUT"))
    add("--pretrained", default=PRETRAINED)
    arguments = parser.parse_args()
    teacher = Teacher(arguments.pretrained).to(DEVICE).eval()
    teacher.load_state_dict(read_tensors(arguments.teacher)[0])
    reader = Reader(teacher, WINDOW, threads=3, batch=256)
    detector = Detector(arguments.detector, DEVICE.type, 1)
    for folder, out in arguments.images:
        paths, finds = images_in(folder), []
        with ThreadPoolExecutor(3) as pool:
            views = pool.map(lambda path: searched(detector, path), paths)
            for first in tqdm(range(0, len(paths), _PICTURES_A_BATCH), folder.name):
                batch = [next(views) for _ in paths[first : first + _PICTURES_A_BATCH]]
                finds += judged(reader, batch)
        content = {path.name: own for path, own in zip(paths, finds, strict=True)}
        out.write_text(json.dumps(content, separators=(",", ":")))


if __name__ == "__main__":
    main()
