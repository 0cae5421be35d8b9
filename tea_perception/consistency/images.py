"""Whether the images are what they claim, and belong together. It needs no transform."""

import cv2
import numpy as np

from tea_perception.consistency.alignment import depth_offset_px
from tea_perception.consistency.faults import Cause, Fault
from tea_perception.consistency.glimpse import Glimpse
from tea_perception.core.arrays import Floats
from tea_perception.frames.frame import NS

_MAX_OFFSET_PX = 2.5
"""Of a glimpse: 10 px at 1280×720."""
_ALIGNMENT_PERIOD_NS = 190_000_000
_MAX_REPEAT_NS = 150_000_000
"""A driver may repeat a depth image for this long."""
_CHANGED_LEVELS, _CHANGED_SHARE = 40, 0.05
_MAX_STRETCH = 1.05


class ImageCheck:
    def __init__(self) -> None:
        self._depth_changed: Glimpse | None = None
        self._aligned_ns: int | None = None
        self._sound_ns = -1
        self._offsets_px = [0.0, 0.0]
        self.suspicious = False
        """Whether the last glimpse looked wrong, even if it is too early to call it a fault."""

    def update(self, glimpse: Glimpse, velocity: Floats) -> Fault | None:
        """`velocity` is the camera's in its own axes, or zero if it is not known."""
        self.suspicious = False
        if not 1 / _MAX_STRETCH < (stretch := glimpse.camera.fy / glimpse.camera.fx) < _MAX_STRETCH:
            return Fault(Cause.FOCAL_LENGTHS, stretch, glimpse.stamp_ns)
        return self._frozen_depth(glimpse) or self._unaligned(glimpse, velocity)

    def _frozen_depth(self, glimpse: Glimpse) -> Fault | None:
        since, depth = self._depth_changed, glimpse.depth_m
        # Depth without a single value is blind, not frozen.
        if not since or np.isnan(depth).all() or since.depth_m.tobytes() != depth.tobytes():
            self._depth_changed = glimpse
            return None
        age_ns = glimpse.stamp_ns - since.stamp_ns
        changed = np.mean(cv2.absdiff(since.grey, glimpse.grey) > _CHANGED_LEVELS)
        self.suspicious = bool(changed > _CHANGED_SHARE)
        frozen = self.suspicious and age_ns > _MAX_REPEAT_NS
        return Fault(Cause.FROZEN_DEPTH, age_ns / NS, since.stamp_ns + 1) if frozen else None

    def _unaligned(self, glimpse: Glimpse, velocity: Floats) -> Fault | None:
        """It takes two looks to raise the fault, and the second comes at once."""
        limit_px = _MAX_OFFSET_PX * glimpse.shrunk
        rested = (
            self._aligned_ns is None or glimpse.stamp_ns - self._aligned_ns >= _ALIGNMENT_PERIOD_NS
        )
        if rested or self._offsets_px[-1] > limit_px:
            self._aligned_ns = glimpse.stamp_ns
            if (offset_px := depth_offset_px(glimpse, velocity)) is not None:
                self._offsets_px = [self._offsets_px[-1], offset_px]
                self.suspicious |= offset_px > limit_px
                self._sound_ns = self._sound_ns if self.suspicious else glimpse.stamp_ns
        if min(self._offsets_px) > limit_px:
            return Fault(Cause.UNALIGNED_DEPTH, self._offsets_px[-1], self._sound_ns + 1)
        return None
