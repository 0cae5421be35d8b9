"""Command-line flags made from a dataclass of options."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from typing import Any


def add_flags(parser: ArgumentParser, options: Any, title: str) -> None:
    group = parser.add_argument_group(title)
    for spec in fields(options):
        kind: dict[str, Any] = {"action": BooleanOptionalAction}
        if not isinstance(spec.default, bool):
            kind = {"type": type(spec.default), "choices": spec.metadata["choices"] or None}
        text = f"{spec.metadata['description']} Default: {spec.default}.".replace("%", "%%")
        group.add_argument(f"--{spec.name.replace('_', '-')}", help=text, **kind)


def given(arguments: Namespace, options: Any) -> dict[str, Any]:
    """Return the options that the command line set."""
    values = {spec.name: getattr(arguments, spec.name) for spec in fields(options)}
    return {name: value for name, value in values.items() if value is not None}
