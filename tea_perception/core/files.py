"""Files: their order, and writing one so that neither half of it nor a lost input results."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import count
from pathlib import Path

from tea_perception.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        # A pipe or /dev/stdout must be written to, not replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Files are compared, not names, so a link or another case hides nothing."""
    existing = {_identity(path): path for path in outputs if path and path.is_file()}
    for source in inputs if existing else ():
        if source and source.is_file() and (path := existing.get(_identity(source))):
            raise InputError(f"{path} is an input, and would be overwritten; write elsewhere")


def refuse_writing_into(folder: Path, outputs: Iterable[Path | None]) -> None:
    for path in outputs:
        if path and path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path} is inside the data set {folder}; write elsewhere")


def in_number_order(paths: Iterable[Path]) -> list[Path]:
    """Sort by name, with `2.png` before `10.png`, and the stamp `1.25.png` before `1.5.png`."""

    def key(path: Path) -> tuple[list[str | Decimal], str]:
        pieces = re.split(r"([0-9]+(?:\.[0-9]+)?)", path.name)
        return [Decimal(p) if index % 2 else p for index, p in enumerate(pieces)], path.name

    return sorted(paths, key=key)


def folded(name: str) -> str:
    """Return a file's name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def numbered(stem: str) -> Iterator[str]:
    """Yield `a`, `a_2`, `a_3` and so on, from which to take a name that is free."""
    yield stem
    yield from (f"{stem}_{number}" for number in count(2))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
