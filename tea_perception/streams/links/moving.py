"""The recent history of one frame on `/tf`."""

from bisect import bisect_left, insort
from operator import attrgetter

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.timeline import restarted
from tea_perception.frames.frame import NS
from tea_perception.streams.links.patterns import JUMP_M, staircase_m, zigzag_m
from tea_perception.streams.links.sample import Sample, steps_m
from tea_perception.streams.transforms import HISTORY_NS, MAX_SAMPLES, MissingTransformError

MAX_GAP_NS = NS // 2
_WINDOW_NS = NS
"""Transforms this near to an image's stamp must agree with one another."""
_WINDOW_SAMPLES = 200
_stamp = attrgetter("stamp_ns")


class MovingLink:
    def __init__(self, child: str) -> None:
        self.samples: list[Sample] = []
        """By stamp."""
        self.steps_back: list[tuple[int, int]] = []
        """The last two times that its clock jumped back: from which stamp, and to which."""
        self._child, self._last_ns = child, 0

    def add(self, sample: Sample) -> bool:
        """Return whether the link's clock has jumped back, which ends its history."""
        samples = self.samples
        if went_back := restarted(self._last_ns, sample.stamp_ns):
            self.steps_back = [*self.steps_back[-1:], (self._last_ns, sample.stamp_ns)]
            samples.clear()
        self._last_ns = sample.stamp_ns
        insort(samples, sample, key=_stamp)
        del samples[: max(self._at(samples[-1].stamp_ns - HISTORY_NS), len(samples) - MAX_SAMPLES)]
        return went_back

    def near(self, stamp_ns: int) -> list[Sample]:
        at = self._at(stamp_ns)
        first = max(self._at(stamp_ns - _WINDOW_NS), at - _WINDOW_SAMPLES)
        return self.samples[first : min(self._at(stamp_ns + _WINDOW_NS), at + _WINDOW_SAMPLES)]

    def check(self, stamp_ns: int) -> None:
        """Refuse a stamp at which the link has no one true value."""
        self._check_clock(stamp_ns)
        near = self.near(stamp_ns)
        if len(parents := sorted({sample.parent for sample in near})) > 1:
            raise InputError(
                f"the frame {self._child!r} has two parents on /tf, {parents[0]!r} and "
                f"{parents[1]!r}. A frame can have only one: stop the other's publisher."
            )
        self._check_gap(stamp_ns)
        if len(near) > 1:
            self._check_values(near, stamp_ns)

    def _check_clock(self, stamp_ns: int) -> None:
        for stamps in zip(*self.steps_back, strict=True):
            if len(stamps) == 2 and max(abs(ns - stamp_ns) for ns in stamps) < 3 * _WINDOW_NS:
                late_ns, early_ns = self.steps_back[-1]
                raise InputError(
                    f"the transform of {self._child!r} is stamped by two clocks, "
                    f"{(late_ns - early_ns) / NS:.1f} s apart. Stop one of its two publishers, "
                    "and give all nodes the same use_sim_time."
                )

    def _check_gap(self, stamp_ns: int) -> None:
        at = self._at(stamp_ns)
        if not 0 < at < len(self.samples) or self.samples[at].stamp_ns == stamp_ns:
            return
        before, after = self.samples[at - 1 : at + 1]
        gap_ns = after.stamp_ns - before.stamp_ns
        # A slow publisher of a frame that stands still does no harm.
        if gap_ns > MAX_GAP_NS and before.distance_m(after) > JUMP_M:
            raise MissingTransformError(
                f"no transform of {self._child!r} came for {gap_ns / NS:.1f} s while it "
                f"moved, so its place at {stamp_ns / NS:.3f} s is unknown. Publish it faster.",
                too_old=True,
            )

    def _check_values(self, near: list[Sample], stamp_ns: int) -> None:
        steps, stamps = steps_m(near), [sample.stamp_ns for sample in near]
        name = f"the transform from {near[0].parent!r} to {self._child!r}"
        if size_m := zigzag_m(steps, np.diff(stamps) / NS):
            raise InputError(
                f"{name} jumps back and forth by {size_m * 1000:.0f} mm, as if it had two sources. "
                "Stop one: look for a second publisher of /tf or of joint_states."
            )
        # A simulator may put its camera from place to place, and tell the place of each image.
        if stamp_ns not in stamps and (size_m := staircase_m(steps)):
            raise InputError(
                f"{name} repeats stale values under new stamps, then jumps by "
                f"{size_m * 1000:.0f} mm. Publish each value once, stamped when it was measured."
            )

    def _at(self, stamp_ns: int) -> int:
        return bisect_left(self.samples, stamp_ns, key=_stamp)
