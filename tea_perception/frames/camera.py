"""A calibrated camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tea_perception.core.arrays import Bools, Floats
from tea_perception.core.errors import InputError

MAX_FRAME_PIXELS = 4096 * 4096
_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (5, 8, 12, 14), "equidistant": (4,)}
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-6)


@dataclass(frozen=True)
class Camera:
    """Intrinsics in ROS's convention: (0, 0) is the centre of the first pixel."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    """Empty for a pinhole."""
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        numbers = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not (np.isfinite(numbers).all() and min(self.width, self.height, self.fx, self.fy) > 0):
            raise InputError(f"the camera is not calibrated: {self}")
        if self.width * self.height > MAX_FRAME_PIXELS:
            raise InputError(f"{self} is over the limit of {MAX_FRAME_PIXELS:,} pixels a frame")
        if self.distortion and len(self.distortion) not in _COEFFICIENTS.get(self.model, ()):
            raise InputError(
                f"distortion model {self.model!r} with {len(self.distortion)} coefficients is "
                f"not supported; use one of {', '.join(_COEFFICIENTS)}"
            )

    def __str__(self) -> str:
        return (
            f"{self.width}×{self.height}, focal length ({self.fx:g}, {self.fy:g}), "
            f"centre ({self.cx:g}, {self.cy:g})"
        )

    @classmethod
    def from_calibration(
        cls, width: int, height: int, k: Sequence[float], d: Sequence[float], model: str
    ) -> "Camera":
        """Build from the `K` (row-major 3×3) and `D` of a ROS calibration."""
        if len(k) != 9:
            raise InputError(f"a camera matrix has 9 numbers, but this one has {len(k)}")
        distortion = tuple(map(float, d)) if any(d) or model == "equidistant" else ()
        fx, fy, cx, cy = (float(k[index]) for index in (0, 4, 2, 5))
        camera = cls(int(width), int(height), fx, fy, cx, cy, distortion, model)
        if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > 0.15:
            raise InputError(
                f"the calibration's centre is far from the middle of its image: {camera}. "
                "It was probably made for another resolution."
            )
        return camera

    def cropped(self, xywh: tuple[int, int, int, int], binning_xy: tuple[int, int]) -> "Camera":
        """Return the camera of a window of the sensor, with its pixels merged in blocks."""
        (x, y, width, height), (across, down) = xywh, binning_xy
        return replace(
            self,
            width=width // across,
            height=height // down,
            fx=self.fx / across,
            fy=self.fy / down,
            cx=(self.cx - x + 0.5) / across - 0.5,
            cy=(self.cy - y + 0.5) / down - 0.5,
        )

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def rays(self, pixels_xy: Floats) -> Floats:
        """Return (..., 3) rays with z = 1, in the optical frame, through (..., 2) pixels."""
        if self.distortion and pixels_xy.size:
            points = pixels_xy.reshape(-1, 1, 2).astype(float)
            xy = self._undistort(points).reshape(pixels_xy.shape)
        else:
            xy = (pixels_xy - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.concatenate([xy, np.ones_like(xy[..., :1])], -1)

    def deproject(self, pixels_xy: Floats, depth_m: Floats) -> Floats:
        """Return (..., 3) points in the optical frame for (..., 2) pixels and (...) depths."""
        # Depth is measured along z, not along the ray (REP 118).
        return self.rays(pixels_xy) * depth_m[..., None]

    def project(self, points: Floats) -> Floats:
        """Return (..., 2) pixels of (..., 3) optical-frame points; far outside if behind."""
        ahead = points[..., 2:] > 1e-6
        xy = points[..., :2] / np.where(ahead, points[..., 2:], 1)
        pixels = xy * (self.fx, self.fy) + (self.cx, self.cy)
        if self.distortion and points.size:
            # Far outside the view a distortion polynomial folds points back into it.
            corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (self.width, self.height)
            limit = 1.5 * np.abs(self.rays(corners)[:, :2]).max(0)
            ahead &= (np.abs(xy) < limit).all(-1, keepdims=True)
            lens = cv2.fisheye if self.model == "equidistant" else cv2
            flat, zero = points.reshape(-1, 1, 3).astype(float), np.zeros(3)
            pixels = lens.projectPoints(flat, zero, zero, self.matrix, np.array(self.distortion))[0]
        return np.where(ahead, pixels.reshape(xy.shape), -1e6)

    def contains(self, pixels_xy: Floats) -> Bools:
        inside = (pixels_xy >= -0.5) & (pixels_xy < (self.width - 0.5, self.height - 0.5))
        return inside[..., 0] & inside[..., 1]

    def pixel_grid(self) -> Floats:
        """Return (H, W, 2): every pixel's x and y."""
        return np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height))).astype(float)

    def _undistort(self, points: Floats) -> Floats:
        arguments = points, self.matrix, np.array(self.distortion)
        if self.model == "equidistant":
            return np.asarray(cv2.fisheye.undistortPoints(*arguments), float)
        # OpenCV 5 merged undistortPointsIter into undistortPoints.
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        return np.asarray(undistort(*arguments, R=None, P=None, criteria=_UNDISTORT_UNTIL), float)
