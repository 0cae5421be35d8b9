"""Print how holed and how smeared the depth of each recording's first frame is.

./run python tools/benchmarks/compare_depth.py SOURCE...
"""

import sys

import cv2
import numpy as np

from tea_perception import open_source

STEP = 0.03
"""A change of depth, as a share of it, that counts as an edge."""

print("| Source | Has depth | Median hole, px | Measured pixels at an edge |\n|---|---|---|---|")
for source in sys.argv[1:]:
    depth = next(open_source(source)).depth_m
    known, window = depth > 0, np.ones((3, 3))
    areas = cv2.connectedComponentsWithStats((~known).astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    span = cv2.dilate(depth, window) - cv2.erode(np.where(known, depth, np.inf), window)
    edges = (span > STEP * depth)[known].mean()
    print(f"| {source} | {known.mean():.0%} | {np.median(areas):.0f} | {edges:.1%} |")
