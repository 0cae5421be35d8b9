"""The picking node alone, for a camera that is already running."""

from launch import LaunchDescription
from tea_perception_launch.arguments import scoped
from tea_perception_launch.picking import picking


def generate_launch_description() -> LaunchDescription:
    return scoped(*picking())
