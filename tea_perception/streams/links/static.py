"""What has been said of one frame on `/tf_static`."""

import logging
import math

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS
from tea_perception.streams.links.sample import Sample

_START_NS = NS
"""Latched transforms arrive within this of the first image, in no certain order."""
_FLIP_NS = 2 * NS
"""A change that is undone within this is two publishers taking turns."""
_REMEDY = "Stop one of its publishers, and restart the picking node."
_log = logging.getLogger(__name__)


class StaticLink:
    """A new value holds from when it arrives, unless it shows that there are two publishers."""

    def __init__(self, child: str, sample: Sample) -> None:
        self._child, self._sample = child, sample
        self._former: Sample | None = None
        self._parents = {sample.parent}
        self._contested = self._flipped = self._untold = False
        self._changed_ns: int | None = None

    def add(self, sample: Sample, images_ns: tuple[int, int] | None) -> None:
        """`images_ns` are the stamps of the first image so far, and of the newest."""
        if sample.agrees(self._sample):
            return
        self._parents.add(sample.parent)
        self._contested = self._untold = True
        if images_ns:
            first_ns, now_ns = images_ns
            self._contested = sample.stamp_ns < first_ns and now_ns < first_ns + _START_NS
            recent = self._changed_ns is not None and now_ns < self._changed_ns + _FLIP_NS
            self._flipped = bool(recent and self._former and sample.agrees(self._former))
            self._changed_ns = now_ns
        self._former, self._sample = self._sample, sample

    def forget_time(self) -> None:
        self._changed_ns, self._flipped = None, False

    def check(self, stamp_ns: int, moving: list[Sample]) -> None:
        """Refuse a link with two publishers. `moving` is what `/tf` says of it near the stamp."""
        # The two ends are enough to show a frame that moves, or that is somewhere else.
        rivals = [sample for sample in moving[:1] + moving[-1:] if not sample.agrees(self._sample)]
        if len(parents := sorted(self._parents | {rival.parent for rival in rivals})) > 1:
            raise InputError(
                f"the frame {self._child!r} has two parents, {parents[0]!r} and {parents[1]!r}, "
                f"and can have only one. {_REMEDY}"
            )
        if rivals:
            raise self._two_sources(rivals[-1], "on /tf_static and on /tf")
        if self._former:
            self._check_change(self._former, stamp_ns)

    def _check_change(self, former: Sample, stamp_ns: int) -> None:
        since_ns = math.inf if self._changed_ns is None else stamp_ns - self._changed_ns
        if self._contested or (self._flipped and since_ns < _FLIP_NS):
            raise self._two_sources(former, "on /tf_static")
        if since_ns <= 0:
            raise InputError(f"{self._name} changed after this image was taken")
        if self._untold:
            change_mm = 1000 * former.distance_m(self._sample)
            _log.warning("%s changed by %.0f mm; using the new one", self._name, change_mm)
            self._untold = False

    def _two_sources(self, rival: Sample, where: str) -> InputError:
        return InputError(
            f"{self._name} has two sources {where}, which differ by "
            f"{1000 * rival.distance_m(self._sample):.0f} mm. {_REMEDY}"
        )

    @property
    def _name(self) -> str:
        return f"the static transform from {self._sample.parent!r} to {self._child!r}"
