"""Whether a shoot that was reported as picked has really gone."""

import numpy as np

from tea_perception.core.arrays import Ints, dot, length, unit
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.free_space import is_air
from tea_perception.picking.ledger import Ledger
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks

SETTLING_NS = NS // 2
"""Images up to so long after a report may have been taken before the blade closed."""
_ALONG_BUD = np.linspace(0.1, 0.9, 7)[:, None]
_MARGIN_M, _AIR_SHARE = 0.004, 0.6
"""Not all of the bud's place need be air: the leaves that were left may cross it."""
_LIKE_RAD, _LIKE_RANGE = 0.5, 1.6
"""Depth often misses a thin bud, so it is gone only if a view like the last does not find it."""


def check_cuts(tracks: Tracks, ledger: Ledger, frame: Frame, settings: Settings) -> Ints:
    """Mark the shoots that have gone as harvested, and return the rows of those that still stand.

    The check never closes: a shoot that turns up later was missed after all.
    """
    rows = np.flatnonzero(ledger.picked & (frame.stamp_ns - ledger.reported_ns > SETTLING_NS))
    found = tracks.in_view[rows]
    ledger.found_again[rows] = (ledger.found_again[rows] + np.where(found, 1, -1)).clip(min=0)
    if len(open_ := rows[~ledger.harvested[rows] & (ledger.found_again[rows] == 0)]):
        pose, (tip, base) = frame.output.pose, tracks.estimate.keypoints[open_, :2].swapaxes(0, 1)
        to_eye, to_last_eye = pose.translation - base, tracks.to_last_eye[open_]
        alike = dot(unit(to_eye), unit(to_last_eye)) > np.cos(_LIKE_RAD)
        alike &= length(to_eye) < _LIKE_RANGE * length(to_last_eye)
        bud = pose.inverse().apply(base[alike, None] + _ALONG_BUD * (tip - base)[alike, None])
        ledger.harvested[open_[alike]] = is_air(frame, bud, _MARGIN_M, _AIR_SHARE)
    return rows[ledger.found_again[rows] >= settings.confirm_frames]
