"""The one error type that users are meant to read."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message says what was found and what to do."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into advice."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {error.name} ({error}). In the checkout, run: "
            f"pip install '.[{extra}]'"
        ) from error


def report(problem: object) -> None:
    """Tell the user of a command, in one line."""
    print(f"tea-perception: {' '.join(str(problem).splitlines())}", file=sys.stderr)
