"""Adding views, with a model's labels, to a folder in which a person corrects them."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.files import folded, numbered, replacing
from tea_perception.frames.image_files import images_in, read_rgb, write_rgb
from tea_perception.labels.formats import labelme
from tea_perception.labels.likeness import look_of
from tea_perception.labels.proposals import Proposal, most_useful
from tea_perception.sources.views import View

Views = Callable[[], Iterable[View]]
"""Reads the source from its start."""
Propose = Callable[[Pixels], Proposal]


class LabellingFolder:
    """No file that is there already is ever changed, and no view that is there is added again."""

    def __init__(self, path: Path) -> None:
        self.path, self.added, self.repeated = path, 0, 0
        self._stems = {folded(file.stem) for file in path.glob("*")}
        self._digests: set[bytes] = set()
        self._looks: list[Floats] = []
        for rgb in map(read_rgb, images_in(path)):
            self._digests.add(_digest(rgb))
            self._looks.append(look_of(rgb))

    def add_all(self, views: Views, propose: Propose) -> None:
        for _, view in self._new(views):
            self._add(view, propose(view.rgb))

    def add_most_useful(self, views: Views, propose: Propose, count: int) -> None:
        """The source is read twice, so that a long one need not be held in memory."""
        keys, proposals, looks = [], [], []
        for key, view in self._new(views):
            keys.append(key)
            proposals.append(propose(view.rgb))
            looks.append(look_of(view.rgb))
        order = most_useful([proposal.doubt for proposal in proposals], looks, self._looks, count)
        chosen = {keys[row]: proposals[row] for row in order}
        for view in views() if chosen else ():
            if proposal := chosen.pop((view.source, view.number), None):
                self._add(view, proposal)
            if not chosen:
                break

    def _new(self, views: Views) -> Iterator[tuple[tuple[Path, int | None], View]]:
        for view in views():
            if self._digests and _digest(view.rgb) in self._digests:
                self.repeated += 1
            else:
                yield (view.source, view.number), view

    def _add(self, view: View, proposal: Proposal) -> None:
        wanted = view.source.absolute().stem.lstrip(".") + view.suffix
        stem = next(stem for stem in numbered(wanted) if folded(stem) not in self._stems)
        self._stems.add(folded(stem))
        image = self.path / (stem + (view.source.suffix if view.number is None else ".png"))
        notes = [f"{labelme.MODEL_LABELLED}, score {score:.2f}" for score in proposal.scores]
        height, width = view.rgb.shape[:2]
        # The image appears last, since without its labels it would train as background.
        with replacing(image) as scratch:
            if view.number is None:
                shutil.copyfile(view.source, scratch)
            else:
                write_rgb(scratch, view.rgb)
            labelme.write_labels(image, (width, height), proposal.labels, notes)
        self.added += 1


def _digest(rgb: Pixels) -> bytes:
    return hashlib.sha256(rgb.tobytes()).digest()
