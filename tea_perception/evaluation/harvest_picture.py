"""A row before and after its harvest."""

import numpy as np

from tea_perception.core.arrays import Pixels
from tea_perception.evaluation.matching import Matches
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.output.drawing import captioned, draw_dots

_GOOD_RGB, _BAD_RGB = (0, 140, 255), (255, 40, 40)


def before_and_after(
    before: Pixels, after: Pixels, cuts: Matches, camera: Camera, pose: Pose
) -> Pixels:
    """Put two pictures from one pose side by side, with the cuts marked on the first."""
    xy = camera.project(pose.inverse().apply(cuts.position))
    marked = draw_dots(draw_dots(before, xy[cuts.good], _GOOD_RGB), xy[~cuts.good], _BAD_RGB)
    return np.hstack(
        [
            captioned(marked, "Before (simulated). Good cuts are blue, and bad ones red"),
            captioned(after, f"After {len(cuts)} cuts"),
        ]
    )
