"""What a failing camera, odometry or scene makes of a sound frame."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.frames.frame import Frame, Placement
from tea_perception.frames.pose import Pose

Mishap = Callable[[Frame, Frame], Frame]
"""Maps a frame, and the last one before it went wrong, to what is delivered."""

CONTRADICTIONS: dict[str, Mishap] = {
    "frozen camera": lambda frame, last: replace(frame, rgb=last.rgb, depth_m=last.depth_m),
    "frozen depth": lambda frame, last: replace(frame, depth_m=last.depth_m),
    "stalled odometry": lambda frame, last: replace(frame, target=last.target),
    "half depth": lambda frame, _: replace(frame, depth_m=frame.depth_m / 2),
    "depth aside": lambda frame, _: replace(frame, depth_m=np.roll(frame.depth_m, 20, 1)),
}
_HAND_M = (0.045, 0.07)
_SKIN_RGB = (205, 150, 125)


def slipped(frame: Frame, by_m: Floats) -> Frame:
    """Return the frame as odometry that is off by this much would place it."""
    placement = frame.output
    return replace(
        frame, target=Placement(placement.frame_id, Pose(np.eye(3), by_m) @ placement.pose)
    )


def with_hand(frame: Frame, position: Floats, gap_m: float = 0.03) -> Frame:
    """Return the frame with something like a hand this far before a point of the target frame."""
    point = frame.output.pose.inverse().apply(position)
    depth, over = point[2] - gap_m, np.zeros(frame.depth_m.shape, np.uint8)
    centre = frame.camera.project(point).astype(int).tolist()
    cv2.ellipse(over, centre, [int(m * frame.camera.fx / depth) for m in _HAND_M], 0, 0, 360, 1, -1)
    rgb, depth_m = frame.rgb.copy(), frame.depth_m.copy()
    rgb[over > 0], depth_m[over > 0] = _SKIN_RGB, depth
    return replace(frame, rgb=rgb, depth_m=depth_m)
