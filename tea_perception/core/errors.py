"""The one error type that users are meant to read."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tea_perception.core.extras import EXTRAS


class InputError(ValueError):
    """Input that cannot be used. The message says what was found and what to do."""


class InputErrors(InputError):
    """Several faults at once, so that they can all be mended in one go."""

    def __init__(self, problems: Iterable[str], shown: int = 50) -> None:
        distinct = list(dict.fromkeys(problems))
        more = [f"and {len(distinct) - shown} more"] if len(distinct) > shown else []
        super().__init__("\n".join(distinct[:shown] + more))


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into advice.

    It names the packages, since installing the extra would give a robot a second OpenCV.
    """
    try:
        yield
    except ImportError as error:
        packages = shlex.join(each.partition(";")[0] for each in EXTRAS[extra])
        raise InputError(
            f"{purpose} needs {error.name} ({error}). For the `{extra}` extra, run: "
            f"pip install {packages}"
        ) from error


def some_of(names: Sequence[object], shown: int = 5) -> str:
    """List the first few for a message, and count the rest."""
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(str, names[:shown])) + more


def report(problem: object) -> None:
    """Tell the user of a command, in one line a fault."""
    lines = str(problem).splitlines()
    for line in lines if isinstance(problem, InputErrors) else [" ".join(lines)]:
        print(f"tea-perception: {line}", file=sys.stderr)
