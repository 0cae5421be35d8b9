"""The names of a model's classes, as label files and folders give them."""

import unicodedata
from collections.abc import Callable, Sequence

from tea_perception.core.errors import InputError

MAX_CLASSES = 200
MAX_NAME_LENGTH = 100

Namer = Callable[[object], int]
"""Maps a name to its class's index, or raises `InputError`."""


class Collector:
    """A `Namer` that takes any fit name, in order to learn which classes a data set has."""

    def __init__(self) -> None:
        self._indices: dict[str, int] = {}

    def __call__(self, name: object) -> int:
        text = _cleaned(name)
        if not 0 < len(text) <= MAX_NAME_LENGTH:
            raise InputError(f"class {text[:40]!r} needs 1 to {MAX_NAME_LENGTH} characters")
        if "\ufffd" in text or any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
            raise InputError(f"class {text!r} is not readable text; save its name as UTF-8")
        if text not in self._indices and len(self._indices) == MAX_CLASSES:
            raise InputError(f"the data is over the limit of {MAX_CLASSES} classes")
        return self._indices.setdefault(text, len(self._indices))

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted(self._indices))


def among(classes: Sequence[str]) -> Namer:
    def index(name: object) -> int:
        if (text := _cleaned(name)) not in classes:
            raise InputError(
                f"class {text[:40]!r} is not one of the model's, which are {', '.join(classes)}"
            )
        return classes.index(text)

    return index


def _cleaned(name: object) -> str:
    # macOS stores the accents of a folder's name apart from their letters.
    return unicodedata.normalize("NFC", "" if name is None else " ".join(str(name).split()))
