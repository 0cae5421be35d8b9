"""A review's folder, which is also a data set of verdicts."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tea_perception.core.files import folded, numbered, replacing
from tea_perception.frames.image_files import upright_size
from tea_perception.labels.label_files import VERDICTS
from tea_perception.review.answers import Answer
from tea_perception.review.finds import Find
from tea_perception.review.store import Picture, Store

HELD_OUT_SHARE = 0.2
SPLITS = ("train", "val")
_LONGEST_STEM = 50

Step = dict[int, Answer]
"""What one key or tap said, by the find's number. Undo takes back a step."""


@dataclass
class Search:
    """What was found in one source. A side's picture is a row of `files`."""

    files: list[Path] = field(default_factory=list)
    """Scratch files, which the review takes over."""
    splits: list[str] = field(default_factory=list)
    finds: list[Find] = field(default_factory=list)


class Review:
    """The database is the record. The files of verdicts are written from it after each change."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._store = folder, Store(folder)
        self.identity = self._store.identity()
        """The next review at the same address has other finds under the same numbers."""
        self.pictures = [Picture(**stored) for stored in self._store.read("pictures")]
        self.finds = list(map(Find.from_dict, self._store.read("finds")))
        self.steps: list[Step] = [
            {a["find"]: Answer.from_dict(a, self.finds[a["find"]]) for a in step}
            for step in self._store.read("steps")
        ]
        self.answers = {number: answer for step in self.steps for number, answer in step.items()}
        self._entries = {n: answer.by_picture(self.finds[n]) for n, answer in self.answers.items()}
        # A picture called "verdicts" would have that file taken for its labels.
        names = VERDICTS, *(picture.name for picture in self.pictures)
        self._stems = {folded(Path(name).stem) for name in names}
        self._order: list[int] = []
        self._write_verdicts(SPLITS)

    def close(self) -> None:
        self._store.close()

    def path_of(self, picture: int) -> Path:
        own = self.pictures[picture]
        return self.folder / own.split / Path(own.name).name

    def split_of(self, find: int) -> str:
        return self.pictures[self.finds[find].sides[0].picture].split

    def has_source(self, digest: str) -> bool:
        return self._store.has_source(digest)

    def add_source(self, digest: str, search: Search) -> None:
        pictures, first = list(map(self._take, search.files, search.splits)), len(self.pictures)
        finds = [find.to_dict(first) for find in search.finds]
        with self._store.together():
            self._store.add_source(digest)
            self._store.append("pictures", map(asdict, pictures))
            self._store.append("finds", finds)
        self.pictures += pictures
        self.finds += map(Find.from_dict, finds)
        self._order = []

    def waiting(self) -> list[int]:
        """Return the finds that have no answer, the most useful first."""
        if not self._order:
            ranks = ((find.rank, n) for n, find in enumerate(self.finds) if find.rank is not None)
            self._order = [number for _, number in sorted(ranks)]
        return [number for number in self._order if number not in self.answers]

    def counts(self, split: str = "") -> Counter[str]:
        """Return how many finds have each verdict."""
        answers = self.answers.items()
        return Counter(a.verdict for n, a in answers if not split or self.split_of(n) == split)

    def answer(self, steps: Sequence[Step], new: Sequence[Find] = ()) -> None:
        """`new` finds take the next numbers."""
        with self._store.together():
            self._store.append("finds", (find.to_dict() for find in new))
            self._store.append(
                "steps", ([{"find": n} | a.to_dict() for n, a in step.items()] for step in steps)
            )
        self.finds += new
        self.steps += steps
        self._set({number: answer for step in steps for number, answer in step.items()})

    def undo(self) -> list[int]:
        """Take back the last step, and return its finds."""
        if not self.steps:
            return []
        with self._store.together():
            self._store.drop_last_step()
        undone = list(self.steps.pop())
        self._set({n: next((s[n] for s in reversed(self.steps) if n in s), None) for n in undone})
        return undone

    def _set(self, answers: dict[int, Answer | None]) -> None:
        for number, answer in answers.items():
            if answer:
                self.answers[number] = answer
                self._entries[number] = answer.by_picture(self.finds[number])
            else:
                del self.answers[number], self._entries[number]
        self._write_verdicts(set(map(self.split_of, answers)))

    def _write_verdicts(self, splits: Collection[str]) -> None:
        content: dict[str, dict[str, list[object]]] = {split: defaultdict(list) for split in SPLITS}
        for entries in self._entries.values():
            for number, entry in entries.items():
                content[self.pictures[number].split][self.pictures[number].name].append(entry)
        for split in splits:
            if (self.folder / split).is_dir():
                with replacing(self.folder / split / VERDICTS) as scratch:
                    scratch.write_text(json.dumps(content[split]))

    def _take(self, file: Path, split: str) -> Picture:
        wanted = file.stem[-_LONGEST_STEM:].lstrip(".") or "picture"
        stem = next(stem for stem in numbered(wanted) if folded(stem) not in self._stems)
        self._stems.add(folded(stem))
        (self.folder / split).mkdir(exist_ok=True)
        path = file.replace(self.folder / split / (stem + file.suffix))
        return Picture(split, path.name, upright_size(path))
