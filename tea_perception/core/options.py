"""Declaring a setting once, for ROS parameters, the command line and the docs to follow."""

from collections.abc import Iterable, Mapping
from dataclasses import Field, field, fields, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from tea_perception.core.errors import InputError

T = TypeVar("T")


def option(
    default: T,
    description: str,
    low: float | None = None,
    high: float | None = None,
    *,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> T:
    """Return a dataclass field with its description, and its inclusive range or its choices.

    A `live` one may change while a node runs. A default of None stands for an optional number,
    and an empty one for a list of any length.
    """
    metadata = {"description": description, "low": low, "high": high, "choices": choices}
    return field(default=default, metadata=metadata | {"live": live})


def same_option(options: Any, name: str) -> Any:
    """Return a field like that of another dataclass of options."""
    spec = next(spec for spec in fields(options) if spec.name == name)
    return field(default=spec.default, metadata=spec.metadata)


def check_ranges(settings: Any) -> None:
    """Refuse a dataclass of options in which one has a wrong type or value."""
    for spec in fields(settings):
        value, default = getattr(settings, spec.name), spec.default
        if default is None:
            _check(
                spec.name, spec.metadata["low"] if value is None else value, float, spec.metadata
            )
        elif not isinstance(default, tuple):
            _check(spec.name, value, type(default), spec.metadata)
        elif not default:
            if not isinstance(value, tuple | list):
                raise InputError(f"{spec.name} must be a list, such as [a, b], not {value!r}")
        elif isinstance(value, tuple | list) and len(value) == len(default):
            for number in value:
                _check(spec.name, number, float, spec.metadata)
        else:
            raise InputError(f"{spec.name} must be {len(default)} numbers, not {value!r}")


def updated(settings: T, values: Mapping[str, Any]) -> T:
    """Return a copy with values as YAML or a ROS parameter gives them."""
    specs = {spec.name: spec for spec in fields(settings)}  # type: ignore[arg-type]
    refuse_unknown(values, specs)

    def typed(value: Any, spec: "Field[Any]") -> Any:
        if isinstance(spec.default, tuple):
            listed = isinstance(value, Iterable) and not isinstance(value, str)
            return tuple(value) if listed else value
        # YAML reads the grade 1 as a number, and the choice `true` as a truth value.
        if type(value) is bool and "true" in spec.metadata["choices"]:
            return str(value).lower()
        return str(value) if isinstance(spec.default, str) and type(value) is int else value

    return replace(settings, **{k: typed(v, specs[k]) for k, v in values.items()})  # type: ignore[type-var]


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            near = get_close_matches(str(name), known, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"there are {', '.join(known)}"
            raise InputError(f"there is no parameter {name!r}; {hint}")


def _check(name: str, value: Any, kind: type, limits: Mapping[str, Any]) -> None:
    low, high, choices = limits["low"], limits["high"], limits["choices"]
    if not isinstance(value, (int, float) if kind is float else kind) or (
        isinstance(value, bool) and kind is not bool
    ):
        raise InputError(f"{name} must be of type {kind.__name__}, not {value!r}")
    if low is not None and not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value}")
    if choices and value not in choices:
        raise InputError(f"{name} must be one of {list(choices)}, not {value!r}")
