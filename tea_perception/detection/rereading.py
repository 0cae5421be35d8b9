"""A photograph's finds, as both networks see them."""

from dataclasses import replace

import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.boxes import long_side
from tea_perception.core.grades import LEAST_BUD
from tea_perception.detection.shoots import Shoots
from tea_perception.reading.keypoints import Keypoints
from tea_perception.reading.reader import Reader

_SAY_IN_SCORE, _SAY_IN_VOTES = 0.75, 0.4
"""The detector's powers. The reader has the rest."""
_READER_WORTH = np.array([1, 4, 4, 4, 4])
"""Of each keypoint, at equal spread. The reader's tip is no surer: it may be on the first leaf."""


def combined_score(found_score: Floats, read_score: Floats) -> Floats:
    """Return a detection's published score, which the model's threshold is for."""
    return found_score**_SAY_IN_SCORE * read_score ** (1 - _SAY_IN_SCORE)


def least_span_px(proposals: Shoots) -> Floats:
    """Return the length that a bud counts as when it is seen end on."""
    return LEAST_BUD * long_side(proposals.xyxy) + 1


def read_closely(reader: Reader, rgb: Pixels, proposals: Shoots) -> Shoots:
    """Return the same shoots with the keypoints, score and votes of both networks."""
    if not len(proposals):
        return proposals
    read = reader([rgb] * len(proposals), proposals.bud_ends, least_span_px(proposals))
    grades = proposals.grade_probabilities
    votes = grades**_SAY_IN_VOTES * read.grade_probabilities ** (1 - _SAY_IN_VOTES)
    assert proposals.keypoints is not None
    return replace(
        proposals,
        score=np.sqrt(combined_score(proposals.score, read.score) * grades.max(1)),
        keypoints=_blended(proposals.keypoints, read.keypoints),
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
