"""How fast the shoots move in the wind, learned from their tracks."""

from collections import deque

import numpy as np

from tea_perception.core.arrays import Floats, Ints
from tea_perception.frames.frame import NS

LAG_NS = 190_000_000
"""Sightings this far apart are compared: long enough for sway to show above their noise."""
_SWING_S = 0.5
"""A twig swings back, so it gets no further after this long."""
_MEMORY_NS = 2 * NS
_MIN_SAMPLES = 5
_MARGIN = 2.0
"""Only what exceeds the scatter of still air by this factor is taken for sway."""
_LEAST_STEP_M = 0.001
"""An error of depth makes a still shoot seem to step this far as the camera passes."""
_MEDIAN_CHI2_2 = 1.386


class Sway:
    def __init__(self) -> None:
        self.speed = 0.0
        """On each axis, m/s."""
        self.scatter = 0.0
        """The median squared step between two sightings, over their variance."""
        self._samples: deque[tuple[int, Floats]] = deque()

    def learn(
        self,
        now_ns: int,
        steps: Floats,
        noise: Floats,
        lag_ns: Ints,
        calm: float,
        pose_noise: float,
    ) -> None:
        """Take in squared steps across the ray and one sighting's variance, both in m².

        `calm` is the `scatter` of still air.
        """
        self._samples.append((now_ns, np.stack([steps, noise, _seconds(lag_ns)])))
        while self._samples[0][0] < now_ns - _MEMORY_NS:
            self._samples.popleft()
        steps, noise, lag_s = np.hstack([sample for _, sample in self._samples])
        if len(steps) >= _MIN_SAMPLES:
            self.scatter = float(np.median(steps / noise))
            still = _MARGIN * (calm * noise + 2 * _MEDIAN_CHI2_2 * pose_noise**2)
            surplus = np.median((steps - np.maximum(still, _LEAST_STEP_M**2)) / lag_s**2)
            self.speed = float(np.sqrt(max(surplus, 0) / _MEDIAN_CHI2_2))

    def variance(self, age_ns: Ints, least_speed: float) -> Floats:
        """Return that of how far a shoot moves in this time, in m² on each axis."""
        return (max(self.speed, least_speed) * _seconds(age_ns)) ** 2


def _seconds(age_ns: Ints) -> Floats:
    return np.minimum(age_ns / NS, _SWING_S)
