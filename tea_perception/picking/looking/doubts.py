"""The shoots that another look might settle, and how well a view would show each."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot, length
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.frames.camera import Camera
from tea_perception.picking.cut import Cuts
from tea_perception.picking.ledger import Ledger
from tea_perception.settings import Settings
from tea_perception.tracking.tracks import Tracks

DOUBTFUL = (Reason.NO_DEPTH, Reason.UNCERTAIN, Reason.OBSTRUCTED, Reason.OUT_OF_VIEW)
"""A shoot that is still withheld for one of these after `max_looks` is given up."""
_MISCOUNTED = (Reason.BELOW_STANDARD, Reason.ABOVE_STANDARD)
_CHECK_WORTH = 0.4
"""Of a look at a cut, in picks."""
_SETTLED_SHARE, _FURTHER_LOOK = 0.3, 0.6
"""Of true shoots in doubt, which a first good look settles; and the next look's share of that."""
_LEAST_WORTH = 0.015
_DEPTH_MARGIN_M = 0.03
_BORDER = 0.2
"""The outer part of the image, in which a shoot's leaves or its depth may be cut off."""
_ELEVATIONS_RAD = np.radians([0, 30, 65, 85])
"""Leaves in front hide a shoot from a level view, and its own hide its nodes from above."""
_NEW_ANGLE_RAD, _NEW_NEARNESS = 0.7, 0.6
"""A view is wholly new if it is turned so far round the shoot, or enlarges it by this share."""
_LIKE_ANGLES_RAD, _LIKE_RANGES = (0.05, 0.3), (1.1, 1.4)
"""Between these, a view ceases to show a shoot as its last sighting did."""


@dataclass(frozen=True)
class Doubts(Rows):
    row: Ints
    """In the tracks."""
    position: Floats
    worth: Floats
    """The picks that a perfect view of it is expected to give."""
    seen_from: Floats
    looked_from: Floats
    """(N, 3): where the camera was at its last sighting, and at its last look (NaN before one)."""
    unsure: Bools
    """It needs a new view. The others only need to be seen again."""
    cut: Bools
    """It needs a view like the last, since only there does its absence mean something."""


def doubts_of(
    tracks: Tracks, ledger: Ledger, rows: Ints, cuts: Cuts, reasons: Reasons, settings: Settings
) -> Doubts:
    """Return those of the rows on which a look may still be spent."""
    looks, cut = ledger.looks[rows], reasons == Reason.UNCHECKED
    sure = (reasons == Reason.OUT_OF_VIEW) | (reasons == Reason.SETTLING)
    unsure = np.isin(reasons, np.array([*DOUBTFUL, *_MISCOUNTED])) & ~sure
    # A miss may come of a wrong depth, which only a view from another side can mend.
    unsure |= (reasons == Reason.DEFERRED) & (looks == 0)
    # The chance alone would slight a clear shoot that is only badly placed.
    promise = (tracks.evidence.score[rows] ** 2 + cuts.chance) / 2
    promise = promise * cuts.suits * _SETTLED_SHARE * _FURTHER_LOOK**looks
    worth = np.select([cut, sure, unsure], [_CHECK_WORTH * (looks == 0), cuts.chance, promise])
    bud = tracks.bud[rows]
    return Doubts(
        row=rows,
        position=bud,
        worth=worth,
        seen_from=bud - tracks.ray[rows] * tracks.range_m[rows, None],
        looked_from=np.where(looks[:, None] > 0, bud + ledger.look_from_bud[rows], np.nan),
        unsure=unsure,
        cut=cut,
    )[(worth >= _LEAST_WORTH) & (looks < settings.max_looks)]


def stand_off_m(settings: Settings) -> float:
    """Return how far from a shoot to look at it, which the camera's range may not allow."""
    return max(settings.view_distance, settings.min_depth + 2 * _DEPTH_MARGIN_M)


def quality(
    doubts: Doubts, eyes: Floats, rotations: Floats, camera: Camera, settings: Settings
) -> Floats:
    """Return (V, N), from 0 to 1: how well each of V poses of the optical frame shows each doubt.

    It knows nothing of leaves in the way, which is why a shoot gets more than one look.
    """
    to_eye = eyes[:, None] - doubts.position
    x, y, z = np.moveaxis(-to_eye @ rotations, 2, 0)
    off_centre = np.maximum(
        np.abs(x) * camera.fx / camera.width, np.abs(y) * camera.fy / camera.height
    )
    framed = ((1 - 2 * off_centre / np.maximum(z, 1e-3)) / _BORDER).clip(0, 1)
    framed *= (z > settings.min_depth + _DEPTH_MARGIN_M) & (z < settings.max_depth)
    view, own = np.nonzero(framed)
    shown, to_eye = doubts[own], to_eye[view, own]
    range_m = length(to_eye)

    def against(earlier: Floats) -> tuple[Floats, Floats]:
        """Return the angle to an earlier view, and this one's range over its."""
        offset = earlier - shown.position
        earlier_m = np.maximum(length(offset), 1e-3)
        cosine = dot(offset, to_eye) / (earlier_m * range_m)
        return np.arccos(cosine.clip(-1, 1)), range_m / earlier_m

    def newness(angle: Floats, ratio: Floats) -> Floats:
        change = np.maximum(angle / _NEW_ANGLE_RAD, (1 / ratio - 1) / _NEW_NEARNESS)
        return np.nan_to_num(change, nan=1.0).clip(max=1)

    angle, ratio = against(shown.seen_from)
    alike = np.interp(angle, _LIKE_ANGLES_RAD, (1, 0)) * np.interp(ratio, _LIKE_RANGES, (1, 0))
    good = (2 - range_m / stand_off_m(settings)).clip(0, 1)
    good *= np.interp(to_eye[:, 2] / range_m, np.sin(_ELEVATIONS_RAD), (0, 1, 1, 0))
    new = np.minimum(newness(angle, ratio), newness(*against(shown.looked_from)))
    framed[view, own] *= np.select(
        [shown.cut, shown.unsure], [alike, good * new], np.maximum(alike, good)
    )
    return framed
