"""The picking node alone, for a camera that is already running."""

from launch import LaunchDescription
from tea_perception.ros.launching import picking


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(picking())
