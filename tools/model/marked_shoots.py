"""Print the share of marked real shoots whose tip and first leaf's node a model finds.

    ./run python tools/model/marked_shoots.py DIR

DIR holds `images/`, and `marks.json`, which lists [tip, node] in pixels under each image's stem.
Stems begin with `frame_` or `sheet_`. It also draws detections from the frames, to judge by eye.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from detection_sheets import draw_sample

from tea_perception.core.arrays import Floats, Ints, length
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.detection.tiles import MAX_READINGS, detect_photograph
from tea_perception.frames.image_files import images_in, read_rgb

TOLERANCES = (0.5, 0.3)
"""For the tip and the node, in lengths from the one to the other."""
MOST = {"sheet": 30, "frame": 12}
"""Detections that count in an image. The marks miss shoots, so this stands in for precision."""


def grades_found(shoots: Shoots, marks: Floats, most: int) -> Ints:
    """Return the grade of the best detection on each of (N, 2, 2) marks, or -1."""
    off = length(shoots.bud_ends[:most] - marks[:, None])
    near = np.asarray((off < length(marks[:, :1] - marks[:, 1:])[..., None] * TOLERANCES).all(2))
    return np.array([shoots.grade[row.argmax()] if row.any() else -1 for row in near])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--threshold", type=float, default=0.0)
    parser.add_argument("--draw", type=Path, default=Path("out/marked_shoots"))
    arguments = parser.parse_args()
    detector = Detector(arguments.model, max_readings=MAX_READINGS)
    marks = json.loads((arguments.folder / "marks.json").read_text())
    for kind, most in MOST.items():
        paths = [p for p in images_in(arguments.folder / "images") if p.stem.startswith(kind)]
        views = [
            (rgb, detect_photograph(detector, rgb, arguments.threshold))
            for rgb in map(read_rgb, paths)
        ]
        grades = np.concatenate(
            [
                grades_found(shoots, np.array(marks[path.stem]), most)
                for path, (_, shoots) in zip(paths, views, strict=True)
            ]
        )
        print(f"Real {kind}s: {np.mean(grades >= 0):.0%} of {len(grades)} shoots")
        if kind == "sheet":
            print(f"  of those found, {np.mean(grades[grades >= 0] == 1):.0%} are called 1-1")
        else:
            draw_sample(views, arguments.draw)


if __name__ == "__main__":
    main()
