"""What a failing camera, odometry or scene makes of a sound frame."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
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
WRONG_CAMERAS: dict[str, Mishap] = {
    "red and blue exchanged": lambda frame, _: replace(frame, rgb=frame.rgb[..., ::-1].copy()),
    "grey": lambda frame, _: replace(frame, rgb=frame.rgb[..., [1, 1, 1]].copy()),
    "focal lengths differ": lambda frame, _: replace(
        frame, camera=replace(frame.camera, fy=0.75 * frame.camera.fx)
    ),
}
HAND_M, FINGER_M = (0.045, 0.07), (0.035, 0.008)
"""Half their width and height."""
_SKIN_RGB = (205, 150, 125)


def mounted_wrong(frame: Frame, error: Pose) -> Frame:
    """Return the frame as tf places it, if `error` is the true optical frame in tf's."""
    placement = frame.output
    return replace(frame, target=Placement(placement.frame_id, placement.pose @ error.inverse()))


def slipped(frame: Frame, by_m: Floats) -> Frame:
    """Return the frame as odometry that is off by this much would place it."""
    placement = frame.output
    return replace(
        frame, target=Placement(placement.frame_id, Pose(np.eye(3), by_m) @ placement.pose)
    )


def with_hand(
    frame: Frame,
    position: Floats,
    gap_m: float = 0.03,
    size_m: tuple[float, float] = HAND_M,
    *,
    measured: bool = True,
) -> Frame:
    """Return the frame with something like a hand this far before a point of the target frame."""
    point = frame.output.pose.inverse().apply(position)
    depth, over = point[2] - gap_m, np.zeros(frame.depth_m.shape, np.uint8)
    centre = frame.camera.project(point).astype(int).tolist()
    cv2.ellipse(over, centre, [int(m * frame.camera.fx / depth) for m in size_m], 0, 0, 360, 1, -1)
    rgb, depth_m = frame.rgb.copy(), frame.depth_m.copy()
    rgb[over > 0], depth_m[over > 0] = _SKIN_RGB, depth * measured
    return replace(frame, rgb=rgb, depth_m=depth_m)


def with_tool(
    frame: Frame, share: float, depth_m: float = 0.12, tint: tuple[float, ...] = (1, 1, 1)
) -> Frame:
    """Return the frame with a patterned tool that has come in from the left, over that share."""
    height, width = frame.depth_m.shape
    grain = np.random.default_rng(0).integers(40, 200, (45, 80, 1)) * np.array(tint)
    pattern: Pixels = cv2.resize(grain.astype(np.uint8), (width, height))
    rgb, depth, edge = frame.rgb.copy(), frame.depth_m.copy(), round(share * width)
    rgb[:, :edge], depth[:, :edge] = pattern[:, width - edge :], depth_m
    return replace(frame, rgb=rgb, depth_m=depth)
