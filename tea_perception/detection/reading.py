"""Reading the detector's finds again, each from a window of the full-resolution image."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from tea_perception.core.arrays import NamedArrays, Pixels
from tea_perception.detection.shoots import Keypoints, Shoots
from tea_perception.detection.windows import cut, in_image, scale_of, windows_on
from tea_perception.models.backends import Graph

LEAST_PROPOSAL = 0.04
"""The detector's score from which a find is worth reading."""
_SAY_IN_SCORE, _SAY_IN_VOTES = 0.75, 0.4
"""The detector's powers. The reader has the rest."""
_READER_WORTH = np.array([1, 4, 4, 4, 4])
"""Of each keypoint, at equal spread. The reader's tip is no surer: it may be on the first leaf."""
_BATCH = 16
"""Windows a run: so few stay in the CPU's cache."""


def read_closely(
    reader: Graph, rgb: Pixels, proposals: Shoots, threads: Executor | None = None
) -> Shoots:
    """Return the same shoots with the keypoints, score and votes of both networks.

    The grade stays the detector's: it goes with the box, and the reader cannot count from above.
    """
    if not len(proposals):
        return proposals
    matrices = windows_on(proposals.bud_ends, proposals.xyxy)

    def run(first: int) -> NamedArrays:
        return reader.run({"rgb": np.stack([cut(rgb, m) for m in matrices[first:][:_BATCH]])})

    runs = list((threads.map if threads else map)(run, range(0, len(matrices), _BATCH)))
    read = {name: np.concatenate([run[name] for run in runs]).astype(float) for name in runs[0]}
    xyz, scale = read["keypoints_xyz"], scale_of(matrices)[:, None]
    keypoints = Keypoints(
        in_image(xyz[..., :2], matrices),
        xyz[..., 2] / scale,
        read["visible"],
        read["spread_px"] / scale,
    )
    grades = proposals.grade_probabilities
    is_shoot = proposals.score**_SAY_IN_SCORE * read["score"] ** (1 - _SAY_IN_SCORE)
    votes = grades**_SAY_IN_VOTES * read["grade_probabilities"] ** (1 - _SAY_IN_VOTES)
    assert proposals.keypoints is not None
    return replace(
        proposals,
        score=np.sqrt(is_shoot * grades.max(1)),
        keypoints=_blended(proposals.keypoints, keypoints),
        votes=votes / votes.sum(1, keepdims=True),
    )


def _blended(found: Keypoints, read: Keypoints) -> Keypoints:
    """Weigh the two networks' points by their precision."""
    share = read.spread_px**2 / (read.spread_px**2 + _READER_WORTH * found.spread_px**2)
    return Keypoints(
        read.xy + share[..., None] * (found.xy - read.xy),
        read.behind_px + share * (found.behind_px - read.behind_px),
        read.visible + share * (found.visible - read.visible),
        read.spread_px + share * (found.spread_px - read.spread_px),
    )
