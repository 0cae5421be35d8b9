"""What the readers of label files share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tea_perception.core.errors import InputError

MAX_LABEL_BYTES = 256_000_000
"""LabelMe keeps the whole photograph in its file, and COCO a whole data set."""


def read_text(path: Path, max_bytes: int = MAX_LABEL_BYTES) -> str:
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes:,} bytes for a label file")
    return path.read_text(encoding="utf-8-sig", errors="replace")


@contextmanager
def faults_at(place: object, form: str) -> Iterator[None]:
    """Turn whatever a malformed file raises into an error that names the place."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place} is not complete {form}: it lacks {error}") from error
    except (
        ArithmeticError,
        AttributeError,
        IndexError,
        RecursionError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{place}: {str(error)[:400]}") from error
