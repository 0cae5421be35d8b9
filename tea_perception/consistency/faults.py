"""The ways in which input can contradict itself."""

from dataclasses import dataclass
from enum import Enum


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
        "scale in the driver, and then the odometry's."
    )
    IMPOSSIBLE_SIZE = (
        "buds measure {:.0f} mm, which no tea has. Check depth's unit and scale in the driver, and "
        "the calibration's focal length."
    )
    UNALIGNED_DEPTH = (
        "depth lies {:.0f} px beside the colour image. Align it in the driver, or give it its own "
        "frame and camera_info; and synchronise the two streams."
    )


@dataclass(frozen=True)
class Fault:
    cause: Cause
    measure: float
    since_ns: int
    """From when the input cannot be trusted."""

    def __str__(self) -> str:
        return self.cause.value.format(self.measure)
