"""Declaring and reading launch arguments."""

from collections.abc import Mapping
from typing import Any

from launch.actions import DeclareLaunchArgument, GroupAction
from launch.conditions import IfCondition
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.parameter_descriptions import ParameterValue

PACKAGE = "tea_perception"


def scoped(*actions: Any) -> LaunchDescription:
    """Return a description whose arguments stay unknown to a file that includes it."""
    return LaunchDescription([GroupAction(list(actions), scoped=True)])


def optional(descriptions: Mapping[str, str]) -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in descriptions.items()
    ]


def argument(context: LaunchContext, name: str) -> str:
    return str(LaunchConfiguration(name).perform(context))


def is_true(context: LaunchContext, name: str) -> bool:
    """Refuses what is neither true nor false."""
    return bool(IfCondition(LaunchConfiguration(name)).evaluate(context))


def text(value: str) -> Any:
    """Keep a parameter a string, whatever YAML would make of it."""
    return ParameterValue(value, value_type=str)
