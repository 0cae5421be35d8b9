"""A model's labels for a view, and which views a person should correct first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.detection.tiles import detect_photograph
from tea_perception.labels.labelled import Label

_LEAST_DOUBT = 0.1
"""So that among views with no shoot at all, unlike ones still come first."""


@dataclass(frozen=True)
class Proposal:
    labels: tuple[Label, ...]
    scores: Floats
    doubt: float
    """About how many of its shoots the model may have missed, invented or misgraded."""


def propose(detector: Detector, rgb: Pixels, threshold: float = 0.0) -> Proposal:
    threshold = threshold or detector.info.threshold
    shoots, candidates = (detect_photograph(detector, rgb, t) for t in (threshold, threshold / 2))
    # 1 at the threshold, and 0 from half or twice of it.
    borderline = (1 - np.abs(np.log2(candidates.score / threshold))).clip(min=0)
    doubt = borderline.sum() + (1 - shoots.grade_probabilities.max(1)).sum()
    labels = tuple(_label(shoots, row) for row in range(len(shoots)))
    return Proposal(labels, shoots.score, float(doubt))


def most_useful(
    doubts: Sequence[float], looks: Sequence[Floats], known: Sequence[Floats], count: int
) -> list[int]:
    """Return up to `count` views, each the most doubtful for its likeness to those before it.

    `known` are the looks of views that the set holds already.
    """
    weights, vectors = np.sqrt(np.add(doubts, _LEAST_DOUBT)), np.array(looks)
    chosen: list[int] = []
    unlike = np.full(len(looks), np.inf)
    for look in known if len(looks) else ():
        unlike = np.minimum(unlike, length(vectors - look))
    for _ in range(min(count, len(looks))):
        merit = weights * unlike if known or chosen else weights.copy()
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
        unlike = np.minimum(unlike, length(vectors - vectors[chosen[-1]]))
    return chosen


def _label(shoots: Shoots, row: int) -> Label:
    label = Label(int(shoots.grade_probabilities[row].argmax()), shoots.xyxy[row])
    if (points := shoots.keypoints) is not None:
        own = slice(label.category + 2)
        label.keypoints[own, :2] = points.xy[row, own]
        label.keypoints[own, 3] = points.visible[row, own] >= 0.5
    return label
