"""Which split a file is in, by the names of its folders."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

from tea_perception.core.errors import InputError, some_of

FORMS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}
SPLIT_NAMED = {form: split for split, forms in FORMS.items() for form in forms}
_log = logging.getLogger(__name__)


def in_split(paths: list[Path], folder: Path, split: str, *, by_name: bool = False) -> list[Path]:
    """Return the paths of a split, or all if none is in any. `by_name` counts files' own names."""
    places = [path.with_suffix("") if by_name else path.parent for path in paths]
    splits = {place: _split_of(place, folder) for place in dict.fromkeys(places)}
    if not any(splits.values()):
        warn_unsplit(folder, split)
        return paths
    if outside := [place for place, own in splits.items() if not own]:
        _log.warning("left out what is in no split: %s", some_of(outside))
    return [path for path, place in zip(paths, places, strict=True) if splits[place] == split]


def warn_unsplit(folder: Path, split: str) -> None:
    if split != "train":
        _log.warning("%s is not split, so all of it is used. It must not be training data.", folder)


def _split_of(place: Path, folder: Path) -> str:
    """A whole name, such as `val` or `val2017`, counts before a word in `train_station`."""
    names = [re.findall(r"[^\W\d_]+", part.lower()) for part in place.relative_to(folder).parts]
    whole = _splits_among(words[0] for words in names if len(words) == 1)
    found = whole or _splits_among(word for words in names for word in words)
    if len(found) > 1:
        raise InputError(f"{place} names the splits {' and '.join(sorted(found))}; rename one")
    return next(iter(found), "")


def _splits_among(words: Iterable[str]) -> set[str]:
    return {SPLIT_NAMED[word] for word in words if word in SPLIT_NAMED}
