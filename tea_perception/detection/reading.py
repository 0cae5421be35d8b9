"""Reading the detector's finds again, each from a window of the full-resolution image."""

import numpy as np

from tea_perception.core.arrays import Pixels
from tea_perception.detection.shoots import Keypoints, Shoots
from tea_perception.detection.windows import cut, in_image, scale_of, windows_on
from tea_perception.models.backends import Graph

LEAST_PROPOSAL = 0.06
"""The detector's score from which a find is worth reading."""
_DETECTOR_SAY = 0.3
"""Its power in the final score, and in the grade. The reader has the rest."""
_BATCH = 8
"""Windows a run: so few stay in the CPU's cache."""


def read_closely(reader: Graph, rgb: Pixels, proposals: Shoots) -> Shoots:
    """Return the same shoots with the reader's keypoints, and both networks' score and grade."""
    if not len(proposals):
        return proposals
    matrices = windows_on(proposals.bud_ends, proposals.xyxy)
    windows = np.stack([cut(rgb, matrix) for matrix in matrices])
    runs = [reader.run({"rgb": windows[n : n + _BATCH]}) for n in range(0, len(windows), _BATCH)]
    read = {name: np.concatenate([run[name] for run in runs]).astype(float) for name in runs[0]}
    xyz, scale = read["keypoints_xyz"], scale_of(matrices)[:, None]
    keypoints = Keypoints(
        in_image(xyz[..., :2], matrices),
        xyz[..., 2] / scale,
        read["visible"],
        read["spread_px"] / scale,
    )
    score, grades = (
        getattr(proposals, name) ** _DETECTOR_SAY * read[name] ** (1 - _DETECTOR_SAY)
        for name in ("score", "grade_probabilities")
    )
    grades /= grades.sum(1, keepdims=True)
    return Shoots(proposals.xyxy, score, grades, keypoints, proposals.mask)
