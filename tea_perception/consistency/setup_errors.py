"""Whether the motion so far proves an error of the set-up that would spoil cuts."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.consistency.faults import Cause, Fault
from tea_perception.consistency.glimpse import Glimpse
from tea_perception.core.arrays import Floats, length, unit
from tea_perception.frames.frame import NS
from tea_perception.settings import Settings
from tea_perception.setup_check.fitting import Fit
from tea_perception.setup_check.hand_eye import (
    DEPTH_SCALE,
    ROTATION,
    TIME_OFFSET,
    TRANSLATION,
    UNKNOWNS,
)
from tea_perception.setup_check.live import LiveEstimate, LiveFit

_DISTANCE_M, _SPEED = 0.25, 0.15
"""From a turn or a scale, and from a time, to how far a pick is off."""
_SIGMAS = 3.0
_OVER_WIND = 3.0
"""An error must move the bush by so many times the wind's scatter."""
_STILL_AIR_M = 0.0008
"""The scatter that matching has by itself."""


@dataclass(frozen=True)
class _Part:
    cause: Cause
    rows: slice
    to_m: float


_PARTS = (
    _Part(Cause.TIME_OFFSET, slice(TIME_OFFSET, TIME_OFFSET + 1), _SPEED),
    _Part(Cause.HAND_EYE, TRANSLATION, 1.0),
    _Part(Cause.HAND_EYE, ROTATION, _DISTANCE_M),
    _Part(Cause.DEPTH_SCALE, slice(DEPTH_SCALE, DEPTH_SCALE + 1), _DISTANCE_M),
)


class SetupCheck:
    def __init__(self) -> None:
        self.fault: Fault | None = None
        self.fit = Fit.unobserved()
        """Each value is the last that was observed. The time is what `time_offset` still lacks."""
        self.estimate, self._proved = LiveEstimate(), np.zeros(UNKNOWNS, bool)

    def update(self, glimpse: Glimpse, slips: int, settings: Settings) -> None:
        seconds = glimpse.stamp_ns / NS
        if not (live := self.estimate.update(seconds, glimpse.pose, lambda: glimpse.view, slips)):
            return
        new, old = live.fit, self.fit
        hidden = np.isnan(new.sigma) & ~np.isnan(old.sigma)
        errors, sigma = (
            np.where(hidden, old.errors, new.errors),
            np.where(hidden, old.sigma, new.sigma),
        )
        self.fit = replace(new, errors=errors, sigma=sigma)
        if part := next((part for part in _PARTS if _spoils(part, live, settings)), None):
            self.fault = Fault(part.cause, _measure(part.cause, errors, settings), 0)
            self._proved[:] = False
            self._proved[part.rows] = np.abs(errors[part.rows]) >= length(errors[part.rows]) / 2
        # An error does not end because the motion has stopped showing it.
        elif not (hidden & self._proved).any() and not any(
            _size_m(part, new, settings) > settings.tool_tolerance / 2
            for part in _PARTS
            if self._proved[part.rows].any()
        ):
            self.fault = None


def _size_m(part: _Part, fit: Fit, settings: Settings) -> float:
    """The tracker corrects depth's scale by up to `depth_bias`."""
    forgiven = settings.depth_bias if part.cause is Cause.DEPTH_SCALE else 0
    return (float(length(fit.errors[part.rows])) - forgiven) * part.to_m


def _spoils(part: _Part, live: LiveFit, settings: Settings) -> bool:
    """It takes half of the tool's tolerance, and beyond doubt a quarter."""
    size_m, limit_m = _size_m(part, live.fit, settings), settings.tool_tolerance / 2
    along = unit(live.fit.errors[part.rows])
    sigma_m = part.to_m * np.sqrt(along @ live.fit.covariance[part.rows, part.rows] @ along)
    shown = live.effect_m > _OVER_WIND * (live.scatter_m - _STILL_AIR_M)
    return bool(shown and size_m > limit_m and size_m - _SIGMAS * sigma_m > limit_m / 2)


def _measure(cause: Cause, errors: Floats, settings: Settings) -> tuple[float, ...]:
    if cause is Cause.HAND_EYE:
        return (*1000 * errors[TRANSLATION], *np.degrees(errors[ROTATION]))
    if cause is Cause.TIME_OFFSET:
        return (settings.time_offset + errors[TIME_OFFSET],)
    return (np.exp(errors[DEPTH_SCALE]),)
