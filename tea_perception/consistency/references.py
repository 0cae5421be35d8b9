"""The kept views that the check compares with: the first one of each place, however old.

The tracker's kept views are the newest of each place, so they would creep along with a slow fault.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from tea_perception.consistency.comparison import Comparison, compare
from tea_perception.consistency.glimpse import Glimpse
from tea_perception.core.arrays import Floats, length
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.matching import MIN_POINTS
from tea_perception.setup_check.views import View

MAX_REFERENCES = 128
_SPACING_M, _SPACING_AT_A_HALT_M, _HALT_M = 0.06, 0.02, 0.005
_REACH_M = 0.15
_WATCHED = np.array([[0, 0, 0], [-0.08, 0, 0.2], [0.08, 0, 0.2]])
_FADING_SHARE = 0.25
_MAX_FAILURES = 5
"""A view that matches no more, although the bush shows, is out of date."""


@dataclass(frozen=True, eq=False)
class _Reference:
    view: View
    pose: Pose

    @cached_property
    def watched(self) -> Floats:
        return self.pose.apply(_WATCHED)


class References:
    def __init__(self) -> None:
        self._kept: list[_Reference] = []
        """That which was last used is last."""
        self._eye: Pose | None = None
        """Where the camera last was, by sight."""
        self._halted, self._fading, self._failures = False, False, 0

    def compare(self, new: Glimpse, noise_m: float) -> Comparison | None:
        """Return None if no view shows the same part of the bush."""
        nearest = self._nearest(new.pose)
        trials = [(nearest, new.pose)] if nearest else []
        if self._eye:
            # The transform may be what is wrong, so look from where the camera was, too.
            trials.append((self._kept[-1], self._eye))
        results = ((own, compare(own.view, own.pose, new, at, noise_m)) for own, at in trials)
        for reference, found in results:
            if found:
                self._kept.remove(reference)
                self._kept.append(reference)
                eye = found.shift.inverse() @ new.pose
                self._halted = self._eye is not None and apart_m(eye, self._eye) < _HALT_M
                self._eye, self._failures = eye, 0
                self._fading = len(found.before) < _FADING_SHARE * len(reference.view.points)
                return found
        self._failures += 1
        is_elsewhere = nearest is None or apart_m(nearest.pose, new.pose) > _SPACING_AT_A_HALT_M
        if is_elsewhere or self._failures >= _MAX_FAILURES:
            self.keep(new)
        return None

    def is_due(self) -> bool:
        """Whether the camera was last seen in a new place, or its view hardly matches any more."""
        spacing_m = _SPACING_AT_A_HALT_M if self._halted else _SPACING_M
        return self._fading or bool(self._eye and self._distances_m(self._eye).min() > spacing_m)

    def keep(self, glimpse: Glimpse) -> bool:
        """Return whether it shows enough of the bush to be kept."""
        if len(glimpse.view.points) < MIN_POINTS:
            return False
        others = list(compress(self._kept, self._distances_m(glimpse.pose) > _SPACING_AT_A_HALT_M))
        self._kept = [*others[1 - MAX_REFERENCES :], _Reference(glimpse.view, glimpse.pose)]
        self._eye, self._failures = glimpse.pose, 0
        return True

    def move(self, shift: Pose) -> None:
        self._eye = self._eye and shift @ self._eye
        self._kept = [_Reference(each.view, shift @ each.pose) for each in self._kept]

    def _nearest(self, pose: Pose) -> _Reference | None:
        """The view in use stays in use while it is near, since no two agree exactly."""
        if not self._kept:
            return None
        distances_m = self._distances_m(pose)
        row = -1 if distances_m[-1] < _SPACING_AT_A_HALT_M else int(distances_m.argmin())
        return self._kept[row] if distances_m[row] < _REACH_M else None

    def _distances_m(self, pose: Pose) -> Floats:
        watched = np.reshape([each.watched for each in self._kept], (-1, *_WATCHED.shape))
        return np.asarray(length(watched - pose.apply(_WATCHED)).max(1))


def apart_m(one: Pose, other: Pose) -> float:
    """Return how far the camera, or what it looks at, moves between two poses."""
    return float(length(one.apply(_WATCHED) - other.apply(_WATCHED)).max())
