"""ROS parameters from a dataclass of options."""

import argparse
import json
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.utilities import remove_ros_args

from tea_perception.core.errors import InputError
from tea_perception.core.options import updated
from tea_perception.core.parameter_files import ROS_PREFIXES

T = TypeVar("T")


class Parameters(Generic[T]):
    """Holds the checked `values`. While `in_use()`, only the live ones may change."""

    def __init__(self, node: Node, defaults: T, in_use: Callable[[], bool] = lambda: True) -> None:
        self._specs = {spec.name: spec for spec in fields(defaults)}  # type: ignore[arg-type]
        self._node, self._in_use = node, in_use
        # rclpy would silently ignore a misspelt name, and has no public way to list them.
        self.values = updated(defaults, self._ours(node._parameter_overrides.values()))
        for name, spec in self._specs.items():
            value, kind = getattr(self.values, name), type(getattr(defaults, name))
            if isinstance(value, tuple):
                value = [each if isinstance(each, str) else float(each) for each in value]
            else:
                value = kind(value)
            node.declare_parameter(name, value, _descriptor(spec), ignore_override=True)
        node.add_on_set_parameters_callback(self._change)

    def _ours(self, parameters: Iterable[Parameter]) -> dict[str, Any]:
        """Leave out those of ROS itself. Unknown names stay, so that they are refused."""
        return {
            p.name: p.value
            for p in parameters
            if p.name in self._specs
            or not (self._node.has_parameter(p.name) or p.name.startswith(ROS_PREFIXES))
        }

    def _change(self, parameters: Iterable[Parameter]) -> SetParametersResult:
        changes = self._ours(parameters)
        try:
            values = updated(self.values, changes)
            for name in changes:
                changed = getattr(values, name) != getattr(self.values, name)
                if changed and not self._specs[name].metadata["live"] and self._in_use():
                    raise InputError(f"{name} is read at start-up, and cannot change while in use")
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.values = values
        return SetParametersResult(successful=True)


def command_line_overrides() -> list[Parameter]:
    """Read `--overrides JSON`, which beats every parameter file.

    `-p` cannot promise that: ROS lets a file's section that names the node win over it.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--overrides", type=_parameters, default=[])
    return list(parser.parse_known_args(remove_ros_args()[1:])[0].overrides)


def _parameters(text: str) -> list[Parameter]:
    try:
        return [Parameter(name, value=value) for name, value in dict(json.loads(text)).items()]
    except (TypeError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"{text} is no JSON object of parameters") from error


def _descriptor(spec: "Field[Any]") -> ParameterDescriptor:
    # Dynamic, so that 1 will do for 1.0, or for the grade "1". The dataclass checks the type.
    descriptor = ParameterDescriptor(description=spec.metadata["description"], dynamic_typing=True)
    low, high, choices = (spec.metadata[key] for key in ("low", "high", "choices"))
    if choices:
        descriptor.additional_constraints = f"one of {list(choices)}"
    elif type(spec.default) is int:
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    elif type(spec.default) is float:
        limits = FloatingPointRange(from_value=float(low), to_value=float(high))
        descriptor.floating_point_range = [limits]
    return descriptor
