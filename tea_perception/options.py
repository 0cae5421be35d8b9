"""Declaring a setting once, for ROS parameters, the command line and the docs to follow."""

from dataclasses import field, fields
from typing import Any, TypeVar

from tea_perception.errors import InputError

T = TypeVar("T")


def option(
    default: T,
    description: str,
    low: float | None = None,
    high: float | None = None,
    *,
    choices: tuple[str, ...] = (),
) -> T:
    """Return a dataclass field with its description, and its inclusive range or its choices."""
    metadata = {"description": description, "low": low, "high": high, "choices": choices}
    return field(default=default, metadata=metadata)


def check_ranges(settings: Any) -> None:
    """Refuse a dataclass of options in which one has a wrong type or value."""
    for spec in fields(settings):
        value, kind = getattr(settings, spec.name), type(spec.default)
        low, high, choices = (spec.metadata[key] for key in ("low", "high", "choices"))
        if not isinstance(value, (int, float) if kind is float else kind) or (
            isinstance(value, bool) and kind is not bool
        ):
            raise InputError(f"{spec.name} must be of type {kind.__name__}, not {value!r}")
        if low is not None and not low <= value <= high:
            raise InputError(f"{spec.name} must be from {low:g} to {high:g}, not {value}")
        if choices and value not in choices:
            raise InputError(f"{spec.name} must be one of {list(choices)}, not {value!r}")
