"""A photograph's finds, as both networks see them."""

from dataclasses import replace

import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.boxes import long_side
from tea_perception.core.grades import LEAST_BUD
from tea_perception.detection.shoots import Shoots, bud_ends
from tea_perception.reading.keypoints import Keypoints
from tea_perception.reading.reader import Reader

_DETECTOR_SAY = 0.4
"""Its power in a detection's score. The reader has the rest."""
_WORTH_REREADING = 0.2
_READER_WORTH = np.array([1, 4, 4, 4, 4])
"""Of each keypoint, at equal spread. The reader's tip is no surer: it may be on the first leaf."""


def combined_score(found_score: Floats, read_score: Floats) -> Floats:
    """Return a detection's published score, which the model's threshold is for."""
    return found_score**_DETECTOR_SAY * read_score ** (1 - _DETECTOR_SAY)


def least_span_px(proposals: Shoots) -> Floats:
    """Return the length that a bud counts as when it is seen end on."""
    return LEAST_BUD * long_side(proposals.xyxy) + 1


def read_closely(reader: Reader, rgb: Pixels, proposals: Shoots) -> Shoots:
    """Return the same shoots with the keypoints and the score of both networks.

    A likely one is read twice: where the detector puts it, and mirrored where that reading does.
    The grade stays the detector's, since the reader counts leaves no better in a photograph.
    """
    if not len(proposals):
        return proposals
    images, least_px = [rgb] * len(proposals), least_span_px(proposals)
    first = reader(images, proposals.bud_ends, least_px)
    rows = np.flatnonzero(combined_score(proposals.score, first.score) > _WORTH_REREADING)
    ends_xy = bud_ends(first.keypoints.xy, first.grade_probabilities.argmax(1))[rows]
    second = first[np.arange(len(first))]
    second[rows] = reader(images[: len(rows)], ends_xy, least_px[rows], mirrored=True)
    assert proposals.keypoints is not None
    return replace(
        proposals,
        score=combined_score(proposals.score, np.sqrt(first.score * second.score)),
        keypoints=_blended(proposals.keypoints, first.keypoints, second.keypoints),
    )


def _blended(found: Keypoints, *read: Keypoints) -> Keypoints:
    """Weigh the detector's points and the readings by their precision."""
    worths = [1, *[_READER_WORTH / len(read)] * len(read)]
    shares = np.array([w / k.spread_px**2 for w, k in zip(worths, (found, *read), strict=True)])
    shares /= shares.sum(0)
    columns = zip(*(vars(points).values() for points in (found, *read)), strict=True)
    return Keypoints(*(np.einsum("snk,snk...->nk...", shares, each) for each in columns))
