"""Graded tea shoots and 3D cut poses from RGB-D."""

from tea_perception.core.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import Frame, Placement
from tea_perception.frames.pose import Pose
from tea_perception.picking.picks import Pick, Result
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings
from tea_perception.sources.opening import open_source

__all__ = [
    "Camera",
    "Frame",
    "InputError",
    "Pick",
    "Pipeline",
    "Placement",
    "Pose",
    "Result",
    "Settings",
    "open_source",
]
