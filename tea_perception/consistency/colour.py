"""Whether the colour image has a bush's colours."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from tea_perception.consistency.faults import Cause, Fault
from tea_perception.core.arrays import Pixels
from tea_perception.frames.frame import NS, Frame

_SAMPLES_XY = (80, 45)
_GREY_SHARE = 0.9
_MAX_GREY_CHROMA, _MIN_CONTRAST = 4, 10
"""In levels. A covered or dark camera has no contrast: it is blind, not grey."""
_SUSPECT_SHARE, _SURE_SHARE, _OVER_YELLOW_GREEN = 0.01, 0.15, 5
"""Of the image that is vividly blue-green. Mature leaves under a blue sky reach a tenth."""
_GAIN, _MORE_SHOOTS = 1.5, 4
_TRIAL_PERIOD_NS = 10 * NS


class ColourCheck:
    """`count` gives the number of shoots that the detector finds in a frame."""

    def __init__(self, count: Callable[[Frame], int]) -> None:
        self.fault: Fault | None = None
        self._count, self._next_trial_ns = count, 0

    def update(self, frame: Frame) -> None:
        red, green, blue = channels = _channels(frame.rgb)
        # A grey image that was taken for a Bayer mosaic has coloured fringes.
        is_grey = np.mean(np.ptp(channels, axis=0) <= _MAX_GREY_CHROMA) > _GREY_SHARE
        if is_grey and np.ptp(np.quantile(green, (0.25, 0.75))) > _MIN_CONTRAST:
            self.fault = Fault(Cause.GREY, (), frame.stamp_ns)
            return
        leaf = (green >= 0.9 * np.maximum(red, blue)) & (green > 25)
        bluish, yellowish = (np.mean(leaf & (by > green / 4)) for by in (blue - red, red - blue))
        if bluish < max(_SUSPECT_SHARE, _OVER_YELLOW_GREEN * yellowish):
            self.fault = None
        elif not (self.fault and self.fault.cause is Cause.SWAPPED_COLOURS):
            swapped = bluish > _SURE_SHARE or self._finds_more_if_swapped(frame)
            self.fault = Fault(Cause.SWAPPED_COLOURS, (), frame.stamp_ns) if swapped else None

    def _finds_more_if_swapped(self, frame: Frame) -> bool:
        if frame.stamp_ns < self._next_trial_ns:
            return False
        swapped = replace(frame, rgb=cv2.cvtColor(frame.rgb, cv2.COLOR_BGR2RGB))
        more = self._count(swapped) >= _GAIN * self._count(frame) + _MORE_SHOOTS
        self._next_trial_ns = 0 if more else frame.stamp_ns + _TRIAL_PERIOD_NS
        return more


def _channels(rgb: Pixels) -> Pixels:
    small = cv2.resize(rgb, _SAMPLES_XY, interpolation=cv2.INTER_LINEAR)
    return np.moveaxis(small.astype(np.int16), -1, 0)
