"""What every model that finds things shares: scale, run, suppress and clip."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tea_perception.core.arrays import Floats, Ints, NamedArrays, Pixels
from tea_perception.core.errors import InputError
from tea_perception.detection.scaling import scaled_and_padded
from tea_perception.detection.suppression import MAX_SHOOTS, best_of_each, merge
from tea_perception.models.backends import Backend


@dataclass(frozen=True)
class Found:
    """One of each cluster of candidates, best first."""

    xyxy: Floats
    """In source pixels, and inside the image."""
    score: Floats
    means: NamedArrays
    """The outputs that were averaged over each cluster, in the network's own units."""
    leaders: Ints
    """Each cluster's best row in `outputs`."""
    outputs: NamedArrays
    scale: float
    """The network's pixels to a source pixel."""
    input_rows: int


@dataclass
class Finder:
    backend: Backend
    score_of: Callable[[NamedArrays], Floats]
    averaged: tuple[str, ...] = ()
    """The outputs, besides `xyxy`, in which agreeing candidates have a say."""
    prepare: Callable[[Pixels, float], Pixels] = scaled_and_padded
    seconds: dict[str, float] = field(default_factory=dict, init=False)
    """What scaling and the network took on the last image."""

    def __call__(
        self, rgb: Pixels, threshold: float = 0.0, scale: float = 0.0, most: int = MAX_SHOOTS
    ) -> Found:
        """By default the threshold is the model's, and the long side becomes its input size."""
        info, (height, width) = self.backend.info, rgb.shape[:2]
        threshold = checked(threshold) or info.threshold
        scale = scale or info.input_size / max(height, width)
        started = time.perf_counter()
        image = self.prepare(rgb, scale)
        ready = time.perf_counter()
        # Candidates down to half the least score have a say in a mean.
        least = np.array(threshold / 2, np.float32)
        outputs = self.backend.run({"rgb": image[None], "threshold": least})
        self.seconds = {"scale": ready - started, "network": time.perf_counter() - ready}

        score = self.score_of(outputs)
        kept = best_of_each(outputs["xyxy"], score, threshold)[:most]
        means = _means(outputs, ("xyxy", *self.averaged), score, kept)
        xyxy = (means.pop("xyxy") / scale).clip(0, (width, height) * 2)
        inside = (xyxy[:, 2:] - xyxy[:, :2]).min(1) > 0
        return Found(
            xyxy=xyxy[inside],
            score=score[kept[inside]].astype(float),
            means={name: mean[inside] for name, mean in means.items()},
            leaders=kept[inside],
            outputs=outputs,
            scale=scale,
            input_rows=len(image),
        )


def checked(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be from 0 to 1, not {threshold}")
    return threshold


def _means(
    outputs: NamedArrays, names: tuple[str, ...], score: Floats, kept: Ints
) -> dict[str, Floats]:
    """Merge the named outputs side by side, so that the clusters are found only once."""
    shapes = {name: outputs[name].shape[1:] for name in names}
    columns = [outputs[name].reshape(-1, math.prod(shape)) for name, shape in shapes.items()]
    merged = merge(outputs["xyxy"], score, kept, np.hstack(columns))
    parts = np.split(merged, np.cumsum([column.shape[1] for column in columns[:-1]], dtype=int), 1)
    return {name: part.reshape(-1, *shapes[name]) for name, part in zip(names, parts, strict=True)}
