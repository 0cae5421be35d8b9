"""Whether the scene stands still in the target frame, as it does if tf and depth are right."""

from dataclasses import dataclass

import numpy as np

from tea_perception.consistency.faults import Cause, Fault
from tea_perception.consistency.flow import Step
from tea_perception.core.arrays import Floats, length, unit
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose

SLIP_M = 0.008
"""A single step of the scene beyond this, and beyond the noise, is a slip."""
_NOISE_STEPS, _FIRST_NOISE_M = 5, 0.0045
"""Until the noise of the poses has been seen for so many steps, it may be this large."""
_DRIFT_M = 0.01
_DRIFT_SHARE = 0.2
"""The scene may drift this far, and by this share of the camera's travel, beyond the noise."""
_AGREEMENT_M = 0.003
_AGREEMENT_SHARE = 0.15
"""It must come within these for a fault to end, so that a slow drift does not flicker."""
_WIND_STEPS = 4
"""A twig keeps one direction for about so many steps."""
_CREEP_M = 0.0003
"""The error of following the scene, a step."""
_PROOF_M = 0.02
"""Only this much travel shows that depth's scale is right again."""
_DEPTH_JUMP = 1.3
_MEMORY_NS = 3 * NS
_SETTLING_NS = 450_000_000
_OF_THE_CAMERA = (Cause.FROZEN_CAMERA, Cause.DEPTH_SCALE)
"""With these the scene only seems to move, so the tracks must stay where they are."""


@dataclass
class _Entry:
    stamp_ns: int
    residual: Floats
    travel: Floats
    scatter_m: float
    repeated: bool
    shift: Pose | None = None
    """By which the tracks have followed it."""


class MotionCheck:
    def __init__(self) -> None:
        self.fault: Fault | None = None
        self.slips = 0
        self.stepped = False
        """Whether the scene has just jumped. Only the next step tells a slip from a fault."""
        self._entries: list[_Entry] = []
        self._raised_ns = 0

    @property
    def residual_m(self) -> float | None:
        """How far the scene has moved in the last second; None if it could not be followed."""
        residuals = [entry.residual for entry in self._since(NS)]
        return float(length(np.sum(residuals, 0))) if residuals else None

    def update(
        self, step: Step | None, now_ns: int, repeated: bool, pose_noise: float
    ) -> Pose | None:
        """Take in a step, and return the shift, if any, by which the tracks must follow the scene.

        `repeated` says that the colour image is the last one over again.
        """
        self.stepped = False
        self._entries = [e for e in self._entries if now_ns - e.stamp_ns < _MEMORY_NS]
        if self.fault and self.fault.cause is Cause.FROZEN_CAMERA and not repeated:
            self._end()
            return None
        if step is None:
            return None
        if not 1 / _DEPTH_JUMP < step.depth_ratio < _DEPTH_JUMP:
            self._depth_jumped(step, now_ns)
            return None
        noise_m = self._noise_m(pose_noise)
        shift = step.rigid_shift() if step.moved_m > SLIP_M else Pose(np.eye(3), step.residual)
        entry = _Entry(now_ns, step.residual, step.travel, step.scatter_m(shift), repeated)
        self._entries.append(entry)
        jitter_m = noise_m if len(self._entries) > _NOISE_STEPS else max(noise_m, _FIRST_NOISE_M)
        self.stepped = step.moved_m > max(SLIP_M, 2 * (jitter_m + entry.scatter_m))
        if self.fault:
            follows = self.fault.cause not in _OF_THE_CAMERA
            self._end_if_agreed(self.fault.cause, now_ns)
            return shift if follows else None
        if self.stepped and not any(each.shift for each in self._since(_SETTLING_NS)):
            self.slips += 1
            entry.shift = shift
            return shift
        return self._raise_if_drifting(noise_m)

    def _raise_if_drifting(self, noise_m: float) -> Pose | None:
        """Try every span of time that ends now, so that fast and slow drifts both show."""
        latest = self._entries[::-1]
        residual = np.cumsum([e.residual * (e.shift is None) for e in latest], 0)
        travel = np.cumsum([e.travel * (e.shift is None) for e in latest], 0)
        excess = length(residual) - self._allowed_m(
            residual, travel, _DRIFT_M + noise_m, _DRIFT_SHARE
        )
        if excess.max() <= 0:
            return None
        span = latest[: excess.argmax() + 1]
        # What passed for a slip just before was the start of this.
        span += [e for e in self._since(_SETTLING_NS) if e.shift and e.stamp_ns < span[-1].stamp_ns]
        self.slips -= sum(e.shift is not None for e in span)
        self.fault, self._raised_ns = _explain(span), latest[0].stamp_ns
        self._entries = sorted(span, key=lambda e: e.stamp_ns)
        shift = Pose.identity()
        for entry in self._entries:
            if self.fault.cause in _OF_THE_CAMERA:
                shift = shift @ (entry.shift or Pose.identity()).inverse()
            elif not entry.shift:
                shift = Pose(np.eye(3), entry.residual) @ shift
        return shift

    def _end_if_agreed(self, cause: Cause, now_ns: int) -> None:
        if cause is Cause.FROZEN_CAMERA or now_ns - self._raised_ns < _SETTLING_NS:
            return
        latest = self._entries[::-1]
        residual, travel = (
            np.cumsum([getattr(e, n) for e in latest], 0) for n in ("residual", "travel")
        )
        telling = np.arange(1, len(latest) + 1) >= len(self._since(_SETTLING_NS))
        if cause is Cause.DEPTH_SCALE:
            telling &= length(travel) >= _PROOF_M
        allowed_m = self._allowed_m(residual, travel, _AGREEMENT_M, _AGREEMENT_SHARE)
        if telling.any() and (length(residual) <= allowed_m)[telling.argmax()]:
            self._end()

    def _depth_jumped(self, step: Step, now_ns: int) -> None:
        """The same patches are suddenly at another depth: it has gone wrong, or right again."""
        was_wrong = self.fault and self.fault.cause is Cause.DEPTH_SCALE
        self._end()
        if not was_wrong:
            self.fault = Fault(Cause.DEPTH_SCALE, step.depth_ratio, now_ns)
            self._raised_ns = now_ns

    def _end(self) -> None:
        self.fault, self._entries = None, []

    def _allowed_m(self, residual: Floats, travel: Floats, least_m: float, share: float) -> Floats:
        """Wind shows as scatter, and moves the scene's middle by about as much as its parts."""
        wind_m = _WIND_STEPS * np.median([entry.scatter_m for entry in self._since(NS)])
        creep_m = _CREEP_M * np.arange(len(travel))
        return (
            least_m
            + wind_m
            + creep_m
            + share * np.maximum(length(travel), length(travel - residual))
        )

    def _noise_m(self, pose_noise: float) -> float:
        """Return how much one residual differs from the next, which no steady drift adds to."""
        recent = self._entries[-20:]
        if len(recent) < _NOISE_STEPS:
            return 3 * pose_noise
        # Lost frames make the steps of a drift unequal, but not its speed.
        period_ns = np.diff([entry.stamp_ns for entry in recent]).clip(min=1)
        speeds = np.array([entry.residual for entry in recent[1:]]) / period_ns[:, None]
        changes = length(np.diff(speeds, axis=0)) * np.minimum(period_ns[1:], period_ns[:-1])
        return max(float(np.median(changes)), 3 * pose_noise)

    def _since(self, span_ns: int) -> list[_Entry]:
        """Return the entries of that last span, and at least two however slow the camera is."""
        earlier = self._entries[:-2]
        recent = [e for e in earlier if self._entries[-1].stamp_ns - e.stamp_ns <= span_ns]
        return recent + self._entries[-2:]


def _explain(span: list[_Entry]) -> Fault:
    """Name the likeliest cause, from the camera's travel by tf and by what it saw."""
    by_tf = np.sum([entry.travel for entry in span], 0)
    residual = np.sum([entry.residual for entry in span], 0)
    by_sight = by_tf - residual
    tf_m, sight_m = float(length(by_tf)), float(length(by_sight))
    since_ns = min(entry.stamp_ns for entry in span)
    worst = max(span, key=lambda entry: float(length(entry.residual)))
    if worst.repeated and span[0].repeated:
        return Fault(Cause.FROZEN_CAMERA, 1000 * tf_m, since_ns)
    if tf_m < sight_m / 8:
        return Fault(Cause.STILL_TRANSFORM, 1000 * sight_m, since_ns)
    if sight_m > tf_m / 8 and unit(by_tf) @ unit(by_sight) > 0.95:
        return Fault(Cause.DEPTH_SCALE, sight_m / tf_m, since_ns)
    return Fault(Cause.OTHER_MOTION, 1000 * float(length(residual)), since_ns)
