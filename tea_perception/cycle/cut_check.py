"""Whether a shoot that was reported as picked has really gone."""

import numpy as np

from tea_perception.core.arrays import Ints, dot, length, unit
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.free_space import is_air
from tea_perception.picking.progress import Progress
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import UNSEEN, Tracks

SETTLING_NS = NS // 2
"""Images up to so long after a report may have been taken before the blade closed."""
_ALONG_BUD = np.linspace(0.1, 0.9, 7)[:, None]
_MARGIN_M, _AIR_SHARE = 0.004, 0.6
"""Not all of the bud's place need be air: the leaves that were left may cross it."""
_RANGE_ERRORS_M = (-0.008, -0.004, 0.0, 0.004, 0.008)
"""Along the last line of sight. From another, they put a standing bud beside its estimate."""
_LIKE_RAD, _LIKE_RANGE = 0.5, 1.6
"""Depth often misses a thin bud, so it is gone only if a view like the last does not find it."""


def check_cuts(tracks: Tracks, progress: Progress, frame: Frame, settings: Settings) -> Ints:
    """Mark the shoots that have gone as harvested, and return the rows of those that still stand.

    The check never closes: a shoot that turns up later was missed after all.
    """
    rows = np.flatnonzero(progress.picked & (frame.stamp_ns - progress.reported_ns > SETTLING_NS))
    pose, (tip, base) = frame.output.pose, tracks.estimate.keypoints[rows, :2].swapaxes(0, 1)
    to_eye, to_last_eye = pose.translation - base, tracks.to_last_eye[rows]
    alike = dot(unit(to_eye), unit(to_last_eye)) > np.cos(_LIKE_RAD)
    alike &= length(to_eye) < _LIKE_RANGE * length(to_last_eye)
    # The sightings of a suspect add up over its looks, whatever views come between them.
    lost = alike | ~progress.suspect[rows]
    step = np.where(tracks.in_view[rows], 1, -1 * lost)
    progress.found_again[rows] = (progress.found_again[rows] + step).clip(min=0)
    alike &= ~progress.harvested[rows]
    progress.suspect[rows] |= alike & (tracks.detection[rows] != UNSEEN)
    if (open_ := alike & (progress.found_again[rows] == 0)).any():
        bud = base[open_, None] + _ALONG_BUD * (tip - base)[open_, None]
        back, ahead = unit(to_last_eye[open_]), unit(to_eye[open_])
        aside = (back - ahead * dot(back, ahead)[:, None])[:, None]
        places = (pose.inverse().apply(bud + error_m * aside) for error_m in _RANGE_ERRORS_M)
        air = [is_air(frame, place, _MARGIN_M, _AIR_SHARE) for place in places]
        progress.harvested[rows[open_]] = np.all(air, 0)
    # A halt has no frame to spare, and what a second look shows again is no accident.
    again = progress.suspect[rows] & (progress.looks[rows] > 0) & (settings.confirm_frames > 2)
    return rows[progress.found_again[rows] >= settings.confirm_frames - again]
