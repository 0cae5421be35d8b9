"""Pictures of labels, which tools leave among the photographs. They would train as background."""

import logging
import re
from collections import defaultdict
from pathlib import Path

from tea_perception.core.errors import some_of
from tea_perception.core.files import folded
from tea_perception.frames.image_files import read_rgb
from tea_perception.labels.likeness import layout_of

_FOLDERS = re.compile(r"segmentation|visuali[sz]|^(masks?|vi[sz])$", re.IGNORECASE)
_ADDED_WORDS = (r"([ _.-]+\(?[^\W\d_]+\)?)+$", r"[ _.-]+\(?[^\W\d_]+\)?$", r"^[^\W\d_]+[ _.-]")
_SAME_PICTURE = 0.85
"""A correlation of layouts. Boxes and captions barely lower it."""
_log = logging.getLogger(__name__)


def drawn_copies(bare: list[Path], labelled: list[Path], folder: Path) -> set[Path]:
    """Return the images without labels that an export made from those with them.

    They lie in a folder such as `AnnotationsVisualization`, or else have both the name of a
    labelled photograph, perhaps with a word added, and its look.
    """
    by_stem = defaultdict(list)
    for path in labelled:
        by_stem[folded(path.stem)].append(path)

    def is_copy(path: Path) -> bool:
        below = path.relative_to(folder) if path.is_relative_to(folder) else Path()
        if any(map(_FOLDERS.search, below.parts[:-1])):
            return True
        stem = folded(path.stem)
        stems = {stem, *(re.sub(added, "", stem) for added in _ADDED_WORDS)}
        if not (namesakes := [other for stem in stems for other in by_stem[stem]]):
            return False
        layout = layout_of(read_rgb(path))
        return any(layout @ layout_of(read_rgb(other)) > _SAME_PICTURE for other in namesakes)

    if copies := list(filter(is_copy, bare)):
        _log.warning("left out masks and drawn-on copies of photographs: %s", some_of(copies, 3))
    return set(copies)
