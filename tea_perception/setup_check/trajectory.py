"""The camera's path as tf reports it, at any moment."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline, interp1d
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats, dot
from tea_perception.frames.pose import Pose

PERIOD_S = 0.02
_SMOOTHED_SAMPLES = 15
_PADDING = 50


class Trajectory:
    """It is smoothed over 0.3 s, since a pose's noise gives a time offset many false minima."""

    def __init__(self, seconds: Sequence[float], poses: Sequence[Pose]) -> None:
        xyzw = Rotation.from_matrix([pose.rotation for pose in poses]).as_quat()
        # q and -q are one rotation.
        xyzw[1:] *= np.cumprod(np.where(dot(xyzw[1:], xyzw[:-1]) < 0, -1, 1))[:, None]
        values = np.hstack([[pose.translation for pose in poses], xyzw])
        count = round((seconds[-1] - seconds[0]) / PERIOD_S) + 1
        values = interp1d(seconds, values, axis=0)(np.linspace(seconds[0], seconds[-1], count))
        # Past its ends the camera carries on as it was, so that an end does not pass for a halt.
        values = np.pad(values, ((_PADDING, _PADDING), (0, 0)), "reflect", reflect_type="odd")
        self._seconds = seconds[0] + PERIOD_S * np.arange(-_PADDING, count + _PADDING)
        values = savgol_filter(values, _SMOOTHED_SAMPLES, polyorder=3, axis=0)
        self._spline = CubicSpline(self._seconds, values)

    def at(self, seconds: Floats, offset_s: float) -> tuple[Rotation, Floats]:
        """Return N rotations and (N, 3) positions of the optical frame in the target frame."""
        values = self._spline((seconds + offset_s).clip(*self._seconds[[0, -1]]))
        return Rotation.from_quat(values[:, 3:]), values[:, :3]
