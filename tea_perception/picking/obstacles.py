"""The bush as points for a motion planner, less the room that the tool needs."""

from collections.abc import Sequence

import numpy as np

from tea_perception.core.arrays import Floats, length
from tea_perception.frames.frame import Frame
from tea_perception.picking.targets import Target
from tea_perception.settings import Settings

_COLUMNS = 160
_MARGIN_M = 0.015
"""Round the tool: a planner's voxels are about a centimetre wide, and are padded."""


def obstacles(frame: Frame, targets: Sequence[Target], settings: Settings) -> Floats:
    """Return (N, 3) points of the frame's depth, in the frame of the picks.

    Left out are the tool's way in to each target, and its way out along the shoot.
    """
    step = max(frame.camera.width // _COLUMNS, 1)
    depth_m = frame.depth_m[::step, ::step]
    y, x = np.nonzero((depth_m > settings.min_depth) & (depth_m < settings.max_depth))
    local = frame.camera.deproject(np.column_stack([x, y]) * float(step), depth_m[y, x])
    points = frame.output.pose.apply(local)
    for target in targets:
        ways = (target.approach, settings.approach_length), (target.axis, target.length)
        for direction, length_m in ways:
            offset = points - target.position
            along = (offset @ direction).clip(0, max(length_m, 0))[:, None]
            points = points[length(offset - along * direction) > settings.tool_radius + _MARGIN_M]
    return points
