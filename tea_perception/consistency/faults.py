"""The ways in which input can contradict itself."""

from dataclasses import dataclass
from enum import Enum

import numpy as np


class Cause(Enum):
    """The value says what was found, with its measure, and what to do."""

    FROZEN_CAMERA = (
        "the camera is frozen: its image has not changed while tf moved it {:.0f} mm. "
        "Restart the camera."
    )
    FROZEN_DEPTH = (
        "depth is frozen: it has not changed for {:.1f} s, while colour has. Restart the camera."
    )
    STILL_TRANSFORM = (
        "the scene moved {:.0f} mm while tf says that the camera stood still. Set target_frame to "
        "a frame that is fixed to the ground, or restart the odometry."
    )
    OTHER_MOTION = (
        "the scene does not move as tf says: it is {:.0f} mm off. Check the odometry, the hand-eye "
        "calibration, camera_axes, and that camera and robot share a clock."
    )
    DEPTH_SCALE = (
        "depth's scale is wrong: it measures about {:.2f} times the truth. Check depth's unit and "
        "scale in the driver, the calibration's focal length, and then the odometry's scale."
    )
    DEPTH_ALONG_RAYS = (
        "depth is measured from the lens, not along z. Have the driver or the simulator publish a "
        "depth image, not a range image."
    )
    IMPOSSIBLE_SIZE = (
        "buds measure {:.0f} mm, which no tea has. Check depth's unit and scale in the driver, and "
        "the calibration's focal length."
    )
    UNALIGNED_DEPTH = (
        "depth lies {:.0f} px beside the colour image. Align it in the driver, or give it its own "
        "frame and camera_info; and synchronise the two streams."
    )
    HAND_EYE = (
        "the hand-eye calibration is wrong. In the optical frame that tf gives, the true one is "
        "shifted by ({:.1f}, {:.1f}, {:.1f}) mm and turned by ({:.2f}, {:.2f}, {:.2f}) deg, as far "
        "as the motion shows. Correct the mount's transform, for which check-setup prints the "
        "line, and call tea/reset."
    )
    KNOCKED = (
        "its view has jumped by {:.0f} mm, and those of the other cameras have not. Check its "
        "mount and its transform, and call tea/reset."
    )
    TIME_OFFSET = (
        "the camera's clock is off: its images are stamped early or late. Set time_offset to "
        "{:.3f}, and restart the node."
    )
    FOCAL_LENGTHS = (
        "the calibration's focal lengths differ: fy is {:.2f} times fx. Calibrate the camera at "
        "this resolution, and do not stretch its images."
    )
    GREY = "the colour image is grey. Shoots are found by their colour: use the colour topic."
    SWAPPED_COLOURS = (
        "red and blue seem exchanged: the foliage is blue-green. Check the colour image's "
        "encoding, rgb8 or bgr8, and the camera's white balance."
    )


@dataclass(frozen=True)
class Fault:
    cause: Cause
    measure: float | tuple[float, ...]
    since_ns: int
    """From when the input cannot be trusted."""

    def __str__(self) -> str:
        return self.cause.value.format(*np.atleast_1d(self.measure))
