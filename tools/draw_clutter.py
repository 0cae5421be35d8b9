"""Draw pictures of plain shapes and straps, whose slivers a network might take for buds.

./run python tools/draw_clutter.py OUT
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from tea_perception.frames.image_files import write_rgb

SIDE_PX = 640

rng = np.random.default_rng(0)
for number in range(200):
    # Half of the colours are dark, and a third of the rest as yellow or green as a shoot.
    palette = rng.uniform(0, 255, (6, 3))
    palette[:3] *= 0.2
    palette[3] = np.array([rng.uniform(0.7, 1.2), 1, rng.uniform(0.1, 0.7)]) * rng.uniform(90, 210)
    canvas = np.full((SIDE_PX, SIDE_PX, 3), palette[3], np.uint8)
    for size in np.sort(rng.uniform(15, 140, rng.integers(40, 200)))[::-1]:
        corners = rng.uniform(0, SIDE_PX, 2) + rng.normal(0, size / 2, (rng.integers(3, 6), 2))
        points, colour = [corners.astype(np.int32)], rng.choice(palette).tolist()
        if rng.random() < 0.6:
            cv2.fillPoly(canvas, points, colour, cv2.LINE_AA)
        else:
            cv2.polylines(canvas, points, False, colour, int(rng.integers(2, 14)), cv2.LINE_AA)
    write_rgb(
        Path(sys.argv[1], f"{number}.jpg"), cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 1.5))
    )
