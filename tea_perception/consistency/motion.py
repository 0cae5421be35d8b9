"""Whether the bush stands still in the target frame, as it does if tf and depth are right."""

from collections import deque
from typing import NamedTuple

import numpy as np

from tea_perception.consistency.comparison import Comparison
from tea_perception.consistency.faults import Cause, Fault
from tea_perception.consistency.glimpse import Glimpse
from tea_perception.consistency.references import References
from tea_perception.core.arrays import Floats, length, unit
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose

SLIP_M = 0.008
"""A single step of the bush beyond this, and beyond the noise, is a slip."""
_NOISE_STEPS, _FIRST_NOISE_M = 5, 0.0045
"""Until the noise of the poses has been seen for so many steps, it may be this large."""
_DRIFT_M, _DRIFT_SHARE = 0.01, 0.2
"""The bush may drift this far, and by this share of the camera's travel, beyond the noise."""
_AGREEMENT_M, _AGREEMENT_SHARE = 0.003, 0.15
"""It must stay within these for a fault to end, and for as long as the fault took to show."""
_WIND = 2.0
"""Wind moves the bush as a whole by up to so many times its scatter."""
_PROOF_M = 0.02
"""Only this much travel shows that depth's scale is right again."""
_DEPTH_JUMP = 1.3
_SETTLING_NS, _MOST_PATIENCE_NS = 450_000_000, 3 * NS


class _Step(NamedTuple):
    stamp_ns: int
    residual: Floats
    scatter_m: float


class _Agreement(NamedTuple):
    """The last moment at which nothing was found wrong."""

    stamp_ns: int
    pose: Pose
    residual: Floats = np.zeros(3)


class _Slip(NamedTuple):
    stamp_ns: int
    found: Comparison


class MotionCheck:
    def __init__(self) -> None:
        self.fault: Fault | None = None
        self.slips = 0
        self.stepped = False
        """Whether the bush has just jumped. Only the next step tells a slip from a fault."""
        self.residual_m: float | None = None
        """How far the bush is from where a kept view has it; None if none shows it."""
        self._references, self._steps = References(), deque[_Step](maxlen=20)
        self._last: Comparison | None = None
        """None if the references have since been made to agree."""
        self._agreed = _Agreement(0, Pose.identity())
        self._slip: _Slip | None = None
        self._disagreed_ns = self._patience_ns = 0
        self._frozen_ns = 0
        """Since when the colour image has been the same."""

    def update(
        self, new: Glimpse, repeated: bool, depth_noise_m: float, pose_noise_m: float
    ) -> Pose | None:
        """Return the shift, if any, by which the tracks must follow the bush.

        `repeated` says that the colour image is the last one over again.
        """
        now_ns, was_stepped, self.stepped = new.stamp_ns, self.stepped, False
        self._frozen_ns = self._frozen_ns if repeated else now_ns
        found = self._references.compare(new, depth_noise_m)
        self.residual_m = found.moved_m if found else None
        if self._is(Cause.FROZEN_CAMERA):
            if repeated:
                return None
            self.fault = self._last = None
            self._agreed = _Agreement(now_ns, new.pose)
        if found is None:
            self._agreed, self._last = _Agreement(now_ns, new.pose), None
            return None
        if not 1 / _DEPTH_JUMP < found.depth_ratio < _DEPTH_JUMP:
            # Depth has gone wrong, or right again.
            wrong = Fault(Cause.DEPTH_SCALE, found.depth_ratio, now_ns)
            self.fault = None if self._is(Cause.DEPTH_SCALE) else wrong
            self._patience_ns = 0
            self._start_from(new)
            return None

        if found.is_along_rays:
            self.fault = Fault(Cause.DEPTH_ALONG_RAYS, (), 0)
            self._patience_ns = _MOST_PATIENCE_NS
            self._start_from(new)
            return None

        noise_m, last, self._last = self._noise_m(pose_noise_m), self._last, found
        step = found.residual - (last.residual if last else 0)
        self._steps.append(_Step(now_ns, step, found.scatter_m))
        # A gust shows at once, and is not over as soon as the twigs pass their places.
        scatter_m = max(found.scatter_m, float(np.median([s.scatter_m for s in self._steps])))
        excess_m = found.moved_m - _WIND * scatter_m
        agrees = excess_m <= _AGREEMENT_M + _AGREEMENT_SHARE * found.travel_m + noise_m / 2
        if self.fault:
            return self._while_faulty(new, found, agrees)

        jitter_m = noise_m if len(self._steps) > _NOISE_STEPS else max(noise_m, _FIRST_NOISE_M)
        jump_m = found.moved_m - (last.moved_m if last else 0)
        self.stepped = jump_m > max(SLIP_M, 2 * (jitter_m + scatter_m))
        if self._slip and not was_stepped and now_ns - self._slip.stamp_ns > _SETTLING_NS:
            self._slip = None
        if self.stepped and not self._slip:
            self.slips, self._slip = self.slips + 1, _Slip(now_ns, found)
            return self._follow(found.shift)
        if self.stepped or excess_m > _DRIFT_M + _DRIFT_SHARE * found.travel_m + noise_m:
            return self._raise(new, found)
        if agrees:
            # A slip after which all is well was not the start of a fault.
            self._agreed, self._slip = _Agreement(now_ns, new.pose, found.residual), None
            self._keep_if_due(new)
        return None

    def _raise(self, new: Glimpse, found: Comparison) -> Pose | None:
        """What passed for a slip just before was the start of this."""
        slip, self._slip = self._slip, None
        self.slips -= bool(slip)
        since_ns, agreed = self._agreed.stamp_ns + 1, self._agreed
        residual = found.residual + (slip.found.residual if slip else 0) - agreed.residual
        self.residual_m = max(found.moved_m, float(length(residual)))
        bush = new.pose.inverse().apply(np.median(found.after, 0))
        by_tf = new.pose.apply(bush) - agreed.pose.apply(bush)
        self.fault = _explain(residual, by_tf, self._frozen_ns <= since_ns, since_ns)
        self._disagreed_ns = new.stamp_ns
        self._patience_ns = min(new.stamp_ns - since_ns, _MOST_PATIENCE_NS)
        if not self._is(Cause.FROZEN_CAMERA, Cause.DEPTH_SCALE):
            return self._follow(found.shift, new)
        # With these the bush only seems to move, so the tracks must stay where they were.
        back = self._follow(slip.found.shift.inverse()) if slip else None
        if self._is(Cause.DEPTH_SCALE):
            self._start_from(new)
        return back

    def _while_faulty(self, new: Glimpse, found: Comparison, agrees: bool) -> Pose | None:
        of_scale = self._is(Cause.DEPTH_SCALE, Cause.DEPTH_ALONG_RAYS)
        if not agrees and of_scale:
            self._start_from(new)
        elif not agrees:
            self._disagreed_ns = new.stamp_ns
            return self._follow(found.shift, new)
        else:
            patient = new.stamp_ns - self._disagreed_ns >= max(self._patience_ns, _SETTLING_NS)
            if patient and (found.travel_m >= _PROOF_M or not of_scale):
                self.fault, self._agreed = None, _Agreement(new.stamp_ns, new.pose, found.residual)
            self._keep_if_due(new)
        return None

    def _follow(self, shift: Pose, new: Glimpse | None = None) -> Pose:
        self._references.move(shift)
        self._last = None
        if new:
            self._keep_if_due(new)
        return shift

    def _keep_if_due(self, new: Glimpse) -> None:
        if self._references.is_due() and self._references.keep(new):
            self._agreed, self._last = self._agreed._replace(residual=np.zeros(3)), None

    def _start_from(self, new: Glimpse) -> None:
        self._references, self._last = References(), None
        self._references.keep(new)
        self._agreed, self._disagreed_ns = _Agreement(new.stamp_ns, new.pose), new.stamp_ns

    def _is(self, *causes: Cause) -> bool:
        return self.fault is not None and self.fault.cause in causes

    def _noise_m(self, pose_noise_m: float) -> float:
        """Return how much one step differs from the next, which no steady drift adds to."""
        if len(self._steps) < _NOISE_STEPS:
            return 3 * pose_noise_m
        # Lost frames make the steps of a drift unequal, but not its speed.
        period_ns = np.diff([step.stamp_ns for step in self._steps]).clip(min=1)
        speeds = np.array([step.residual for step in self._steps])[1:] / period_ns[:, None]
        changes = length(np.diff(speeds, axis=0)) * np.minimum(period_ns[1:], period_ns[:-1])
        return max(float(np.median(changes)), 3 * pose_noise_m)


def _explain(residual: Floats, by_tf: Floats, frozen: bool, since_ns: int) -> Fault:
    """Name the likeliest cause, from the camera's travel by tf and by what it saw."""
    by_sight = by_tf - residual
    tf_m, sight_m, off_m = (float(length(each)) for each in (by_tf, by_sight, residual))
    if frozen:
        return Fault(Cause.FROZEN_CAMERA, 1000 * off_m, since_ns)
    if tf_m < sight_m / 8:
        return Fault(Cause.STILL_TRANSFORM, 1000 * sight_m, since_ns)
    if sight_m > tf_m / 8 and unit(by_tf) @ unit(by_sight) > 0.95:
        return Fault(Cause.DEPTH_SCALE, sight_m / tf_m, since_ns)
    return Fault(Cause.OTHER_MOTION, 1000 * off_m, since_ns)
