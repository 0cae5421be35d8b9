"""Showing the network an upright picture, however the camera is mounted."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.detection.shoots import Mask, Shoots
from tea_perception.frames.frame import Frame

_LEAST_TILT = 0.25
"""Of the vertical's length in the image. Looking straight down, no way is up."""
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def quarter_turns(frame: Frame) -> int:
    """Return how often to turn the image anticlockwise for the target frame's z to point up."""
    if frame.target is None:
        return 0
    right, down, _ = frame.target.pose.rotation[2]
    if np.hypot(right, down) < _LEAST_TILT:
        return 0
    return round(np.arctan2(right, -down) / (np.pi / 2)) % 4


def detect_upright(detect: Callable[[Pixels], Shoots], frame: Frame) -> Shoots:
    """Return the shoots in the frame's own pixels."""
    if not (turns := quarter_turns(frame)):
        return detect(frame.rgb)
    turned = cv2.rotate(frame.rgb, _ROTATIONS[turns])
    shoots, (height, width) = detect(turned), turned.shape[:2]

    def back(xy: Floats) -> Floats:
        for rows in (height, width, height)[:turns]:
            xy = np.stack([rows - xy[..., 1], xy[..., 0]], -1)
        return xy

    corners, keypoints, mask = back(shoots.xyxy.reshape(-1, 2, 2)), shoots.keypoints, shoots.mask
    if keypoints is not None:
        keypoints = replace(keypoints, xy=back(keypoints.xy))
    if mask is not None:
        rows, columns = (round(side * mask.cells_per_px) for side in (height, width))
        mask = Mask(np.rot90(mask.logits[:rows, :columns], -turns), mask.cells_per_px)
    xyxy = np.hstack([corners.min(1), corners.max(1)])
    return replace(shoots, xyxy=xyxy, keypoints=keypoints, mask=mask)
