"""Finds in photographs, and in frames of which it is not known where they were taken."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Pixels
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.image_files import write_rgb
from tea_perception.review.finds import Find, Side, drawn_rank
from tea_perception.review.folder import HELD_OUT_SHARE, Search
from tea_perception.sources.views import View

_FAINTEST = 0.5
"""Of the threshold."""


def search_views(
    views: Iterable[View],
    detect: Callable[[Pixels, float], Shoots],
    threshold: float,
    scratch: Path,
    place: tuple[int, int],
    rng: np.random.Generator,
) -> Search:
    """Search the views of one file. `place` is its number among the source's, and their count.

    Neighbours show the same bush, so what is held out is one stretch: the source's end.
    """
    search = Search()
    for picture, view in enumerate(views):
        if view.number is None:
            search.files.append(Path(shutil.copyfile(view.source, scratch / view.source.name)))
        else:
            search.files.append(frame_file(scratch, view.source, view.number))
            write_rgb(search.files[-1], view.rgb)
        shoots = detect(view.rgb, _FAINTEST * threshold)
        assert shoots.keypoints is not None
        search.finds += [
            Find((Side(picture, points_xy),), int(grade), drawn_rank(score / threshold, rng))
            for points_xy, grade, score in zip(
                shoots.keypoints.xy, shoots.grade, shoots.score, strict=True
            )
        ]
    (number, files), count = place, len(search.files)
    for picture in range(count):
        late = (number + (picture + 1) / count) / files > 1 - HELD_OUT_SHARE
        search.splits.append("val" if late and (number or picture) else "train")
    return search


def frame_file(folder: Path, source: Path, number: int) -> Path:
    return folder / f"{source.absolute().stem}_{number:06}.jpg"
