"""From a recording to the errors of its set-up."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, length
from tea_perception.core.errors import InputError
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.fitting import Fit, fit
from tea_perception.setup_check.hand_eye import (
    DEPTH_SCALE,
    TIME_OFFSET,
    UNKNOWNS,
    HandEyeProblem,
    camera_poses,
)
from tea_perception.setup_check.matching import MIN_POINTS, Match, match_views
from tea_perception.setup_check.recording import MIN_VIEWS, Recording
from tea_perception.setup_check.views import View

ROUNDS = ((3, (0.0,)), (1, (0.15, 0.3, 0.45)))
"""Pyramid levels, and baselines as shares of the bush's distance. Neighbouring views match however
wrong tf is. Their estimate then guides matches across the wide baselines that give precision."""
_MAX_SPAN_S = 2.5
"""Over longer, a mobile base's odometry drifts."""
_MIN_MATCHES = MIN_VIEWS - 1


@dataclass(frozen=True)
class Estimate:
    fit: Fit
    seconds: Floats
    """(N,): midway between each two views that were matched."""
    before_m: Floats
    after_m: Floats
    """(N,): how far the bush seems to move between them, as recorded and as corrected."""


def estimate_setup(recording: Recording, tick: Callable[[], object] = lambda: None) -> Estimate:
    """`tick` is called once for each view in each of `ROUNDS`."""
    start: Floats = np.zeros(UNKNOWNS)
    start[TIME_OFFSET] = recording.time_offset
    errors, matches = start, list[Match]()
    for levels, baselines in ROUNDS:
        found = list(_matches(recording, errors, levels, baselines, tick))
        matches = found if len(found) >= _MIN_MATCHES else matches
        if not matches:
            raise InputError(_why_unmatched(recording.views))
        problem = HandEyeProblem(recording.trajectory, matches)
        result = fit(problem, start, errors)
        errors = result.errors
    before_m, after_m = (length(problem.residuals_m(each)[:, :3]) for each in (start, errors))
    return Estimate(result, problem.seconds.mean(1), before_m, after_m)


def _matches(
    recording: Recording,
    errors: Floats,
    levels: int,
    baselines: tuple[float, ...],
    tick: Callable[[], object],
) -> Iterator[Match]:
    """Match each view with the first later ones that are so far away, or else the last in reach."""
    views, scale = recording.views, np.exp(errors[DEPTH_SCALE])
    seconds = np.array([view.seconds for view in views])
    rotations, positions = camera_poses(recording.trajectory, seconds, errors)
    poses = [Pose(*pose) for pose in zip(rotations.as_matrix(), positions * scale, strict=True)]
    for old, view in enumerate(views):
        tick()
        later = np.flatnonzero((seconds > view.seconds) & (seconds < view.seconds + _MAX_SPAN_S))
        if len(view.points) < MIN_POINTS or not len(later):
            continue
        apart = length(positions[later] - positions[old]) * scale / np.median(view.points[:, 2])
        partners = np.searchsorted(np.maximum.accumulate(apart), baselines)
        for new in np.unique(later.take(partners, mode="clip")):
            if match := match_views(view, views[new], poses[new].inverse() @ poses[old], levels):
                yield match


def _why_unmatched(views: list[View]) -> str:
    if np.median([len(view.points) for view in views]) < MIN_POINTS:
        return (
            "the images show too little texture with depth between min_depth and max_depth. "
            "Point the camera at a lit bush, 20 to 35 cm away, and check depth's unit."
        )
    return (
        "the bush cannot be followed from one image to the next. Move the camera more slowly, over "
        "a lit bush. Check camera_axes, and that tf has the camera pointing roughly the right way."
    )
