"""What the detector finds in the training images before a run, for the reader to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from tea_perception.core.arrays import Floats, Ints, Rows
from tea_perception.core.files import replacing
from tea_perception.detection.detector import LEAST_PROPOSAL, Detector
from tea_perception.frames.image_files import read_rgb
from tea_perception.labels.labelled import LabelledImage

MOST_IMAGES = 1000
"""Of one data set."""


@dataclass(frozen=True)
class Proposals(Rows):
    """Those of one data set."""

    image: Ints
    ends_xy: Floats
    xyxy: Floats
    score: Floats


NO_PROPOSALS = Proposals(np.empty(0, int), np.empty((0, 2, 2)), np.empty((0, 4)), np.empty(0))


def proposals_for(
    splits: Sequence[Sequence[LabelledImage]], model: str | None, store: Path, device: str
) -> list[Proposals]:
    """They are kept in `store`, so that a resumed run sees the same. A new network has none."""
    if not store.exists():
        detector = Detector(model, device, threads=torch.get_num_threads()) if model else None
        tables = [_found(split, detector) for split in splits]
        arrays = {f"{n}.{k}": v for n, table in enumerate(tables) for k, v in vars(table).items()}
        with replacing(store) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)
    with np.load(store) as stored:
        return [
            Proposals(**{name: stored[f"{n}.{name}"] for name in vars(NO_PROPOSALS)})
            for n in range(len(splits))
        ]


def _found(split: Sequence[LabelledImage], detector: Detector | None) -> Proposals:
    parts = [NO_PROPOSALS]
    if split and detector and "keypoints" in detector.info.trained_heads:
        for number in tqdm(range(0, len(split), -(-len(split) // MOST_IMAGES)), "proposing"):
            # Where only some finds were judged, a new one matters only if it is on a shoot.
            if not (split[number].complete or split[number].labels):
                continue
            shoots = detector.propose(read_rgb(split[number].path), LEAST_PROPOSAL)
            image = np.full(len(shoots), number)
            parts.append(Proposals(image, shoots.bud_ends, shoots.xyxy, shoots.score))
    return Proposals.join(parts)
