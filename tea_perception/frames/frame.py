"""One moment of an RGB-D camera."""

from dataclasses import dataclass, field

import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose

NS = 1_000_000_000
MIN_DEPTH_SHARE = 0.02


@dataclass(frozen=True)
class Placement:
    """Where the camera's optical frame was in another frame, at the image's stamp."""

    frame_id: str
    pose: Pose


@dataclass(frozen=True)
class Frame:
    rgb: Pixels
    """(H, W, 3)."""
    depth_m: Floats
    """(H, W) along z, aligned to `rgb`. Whatever is not finite and above 0 is unknown."""
    camera: Camera
    stamp_ns: int
    frame_id: str
    """The colour camera's frame."""
    target: Placement | None = None
    """In the ground-fixed frame of the picks. None leaves them in the camera's."""
    reach: Placement | None = None
    """In the frame of the reach box."""
    axes: Pose = field(default_factory=Pose.identity)
    """The optical frame in `frame_id`, for cameras that stamp images with an x-forward one."""
    depth_focal_px: float | None = None
    """Of the camera that measured depth, where that is not `camera`."""
    source: str = ""
    """Its camera's name among `cameras`, if there are several."""

    def __post_init__(self) -> None:
        if self.rgb.dtype != np.uint8 or self.rgb.shape[2:] != (3,):
            raise InputError(f"rgb must be (H, W, 3) uint8, not {self.rgb.shape} {self.rgb.dtype}")
        if self.depth_m.dtype.kind != "f" or self.depth_m.ndim != 2:
            raise InputError(
                f"depth_m must be (H, W) floats in metres, not {self.depth_m.shape} "
                f"{self.depth_m.dtype}"
            )
        check_size("colour", self.rgb.shape, self.camera)
        check_size("depth", self.depth_m.shape, self.camera)

    @property
    def stamp(self) -> float:
        """In seconds."""
        return self.stamp_ns / NS

    @property
    def output(self) -> Placement:
        """The camera in the frame of the picks."""
        return self.target or Placement(self.frame_id, self.axes)

    def depth_at(self, pixels_xy: Floats) -> Floats:
        """Return the depth at (..., 2) pixels: NaN where it is unknown or outside the image."""
        inside = self.camera.contains(pixels_xy)
        index = np.where(inside[..., None], pixels_xy + 0.5, 0).astype(np.intp)
        depth = self.depth_m[index[..., 1], index[..., 0]]
        return np.where(inside & (depth > 0) & (depth < np.inf), depth, np.nan)

    def has_depth(self, min_depth_m: float) -> bool:
        """Whether the camera measures anything: it goes blind close to a bush."""
        sample = self.depth_m[::16, ::16]
        return bool(np.mean((sample > min_depth_m) & (sample < np.inf)) >= MIN_DEPTH_SHARE)


def check_size(stream: str, shape: tuple[int, ...], camera: Camera) -> None:
    if shape[:2] != (camera.height, camera.width):
        raise InputError(
            f"the {stream} image is {shape[1]}×{shape[0]}, but the calibration is for {camera}. "
            "Use the calibration of this resolution."
        )
