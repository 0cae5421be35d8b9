"""The estimate of `check-setup`, kept up while the robot works."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import length
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.fitting import Fit, fit
from tea_perception.setup_check.hand_eye import NO_ERRORS, HandEyeProblem, LinearProblem
from tea_perception.setup_check.matching import Match, match_views
from tea_perception.setup_check.samples import Sample, SampledPath, Sampler
from tea_perception.setup_check.views import View

_LEVELS = 2
_PARTNERS, _MOST_TRIED = 6, 3
"""A sample is matched with some of the last few before it."""
_MAX_APART_M = 0.17
_TELLING_M = 0.03
"""The contrast from which a pair shows more than travel does."""
_LEAST_PAIRS, _EARLY_PAIRS, _MOST_PAIRS = 6, 12, 120
_EARLY_SPACING_M, _SPACING_M = 0.02, 0.045
"""Between samples. The first estimate is worth more time than its upkeep."""
_GROWTH, _HALT_S = 0.25, 0.8
"""The fit is made again when the pairs have grown by this share, or not grown for so long."""


@dataclass(frozen=True)
class _Pair:
    old: Sample
    new: Sample
    match: Match


@dataclass(frozen=True)
class LiveFit:
    fit: Fit
    effect_m: float
    """How far these errors move the bush between two views that show them well."""
    scatter_m: float
    """How far the wind does."""


class LiveEstimate:
    def __init__(self) -> None:
        self._sampler, self._recent = Sampler(), deque[tuple[Sample, View]](maxlen=_PARTNERS)
        self._pairs: deque[_Pair] = deque(maxlen=_MOST_PAIRS)
        self._unfitted, self._errors = 0, NO_ERRORS

    def update(
        self, seconds: float, pose: Pose, view: Callable[[], View], slips: int
    ) -> LiveFit | None:
        """Take in a frame, and return a new fit if one is due. `view` is called only if needed."""
        spacing_m = _EARLY_SPACING_M if len(self._pairs) < _EARLY_PAIRS else _SPACING_M
        for taken in self._sampler.add(Sample(seconds, pose, np.zeros(6), slips), view, spacing_m):
            self._pair(*taken)
            self._recent.append(taken)
        if len(self._pairs) < _LEAST_PAIRS or not self._unfitted:
            return None
        has_halted = seconds - self._pairs[-1].new.seconds > _HALT_S
        return self._fit() if has_halted or self._unfitted >= _GROWTH * len(self._pairs) else None

    def doubt(self, since_s: float) -> None:
        """Discard what was seen since the input went wrong."""
        while self._pairs and self._pairs[-1].new.seconds >= since_s:
            self._pairs.pop()
        self._sampler = Sampler()
        self._recent.clear()

    def _pair(self, new: Sample, view: View) -> None:
        telling, steady = [], []
        for old, old_view in self._recent:
            if (apart_m := old.apart_m(new)) > _MAX_APART_M:
                continue
            if old.contrast_m(new) > _TELLING_M:
                telling.append((apart_m, old, old_view))
            # A slip during steady travel is no error of the set-up. One at a turn may be.
            elif old.slips == new.slips:
                steady.append((apart_m, old, old_view))
        telling.sort(key=lambda partner: partner[0])
        steady = steady[::-1][: _MOST_TRIED if len(self._pairs) < _EARLY_PAIRS else 1]
        for _, old, old_view in [*telling, *steady][:_MOST_TRIED]:
            if match := match_views(old_view, view, new.pose.inverse() @ old.pose, _LEVELS):
                self._pairs.append(_Pair(old, new, match))
                self._unfitted += 1

    def _fit(self) -> LiveFit:
        matches = [pair.match for pair in self._pairs]
        path = SampledPath(sample for pair in self._pairs for sample in (pair.old, pair.new))
        problem = LinearProblem(HandEyeProblem(path, matches), self._errors)
        result = fit(problem, NO_ERRORS, self._errors)
        self._unfitted, self._errors = 0, result.errors
        effects_m = length(problem.residuals_m(result.errors) - problem.residuals_m(NO_ERRORS))
        scatter_m = np.quantile([match.scatter_m for match in matches], 0.75)
        return LiveFit(result, float(np.quantile(effects_m, 0.9)), float(scatter_m))
