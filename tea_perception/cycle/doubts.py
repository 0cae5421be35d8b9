"""The shoots that another look might settle, and how well a view would show each."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot, length, unit
from tea_perception.core.reasons import Reason, Reasons
from tea_perception.cutting.cut import Cuts
from tea_perception.frames.camera import Camera
from tea_perception.picking.progress import Progress
from tea_perception.settings import Settings
from tea_perception.tracking.observations import novelty
from tea_perception.tracking.tracks import Tracks

DOUBTFUL = (Reason.NO_DEPTH, Reason.UNCERTAIN, Reason.OBSTRUCTED, Reason.OUT_OF_VIEW)
"""A shoot that is still withheld for one of these after `max_looks` is given up."""
_LACKING = np.array(
    [
        *(Reason.NO_DEPTH, Reason.UNCERTAIN, Reason.SETTLING, Reason.OBSTRUCTED),
        *(Reason.BELOW_STANDARD, Reason.ABOVE_STANDARD, Reason.DEFERRED),
    ]
)
"""These need a view from a new side. Only that can mend the wrong depth behind a miss."""
_CHECK_WORTH, _SUSPECT_WORTH = 0.2, 0.5
"""In picks: of a look at a cut, and at one in whose place something has been found."""
_SUSPECT_LOOKS = 3
"""A bud that has been seen again gets up to `max_looks`, and any other cut one."""
_SETTLED_SHARE, _FURTHER_LOOK = 0.5, 0.8
"""Of true shoots in doubt, which a first good look settles; and the next look's share of that."""
_LEAST_WORTH = 0.015
_DEPTH_MARGIN_M = 0.03
_BORDER = 0.2
"""The outer part of the image, in which a shoot's leaves or its depth may be cut off."""
_ELEVATIONS_RAD = np.radians([0, 25, 60, 85])
"""Leaves in front hide a shoot from a level view, and its own hide its nodes from above."""
_STAND_OFFS = (1.2, 2.4)
"""Between these, a view ceases to show a shoot well."""
_NEW_RAD = 0.7
_LIKE_ANGLES_RAD, _LIKE_RANGES = (0.05, 0.3), (1.1, 1.4)
"""Between these, a view ceases to show a shoot as its last sighting did."""


@dataclass(frozen=True)
class Doubts(Rows):
    row: Ints
    """In the tracks."""
    position: Floats
    worth: Floats
    """The picks that a perfect view of it is expected to give."""
    to_last_eye: Floats
    """(N, 3): to where the camera was at its last sighting."""
    to_tried: Floats
    """(N, several, 3): to its last look, and to where it was read from. The unused are 0."""
    unsure: Bools
    """It needs a view from a new side. The others only need to be seen again."""
    cut: Bools
    """It needs a view like the last, since only there does its absence mean something."""


def doubts_of(
    tracks: Tracks, progress: Progress, cuts: Cuts, reasons: Reasons, settings: Settings
) -> Doubts:
    """Return those shoots on which a look may still be spent. The tables have the same rows."""
    looks, cut, sure = progress.looks, reasons == Reason.UNCHECKED, reasons == Reason.OUT_OF_VIEW
    unsure = np.isin(reasons, _LACKING)
    # The chance alone would slight a clear shoot that is only badly placed.
    promise = (tracks.estimate.score**2 + cuts.chance) / 2
    promise = promise * cuts.suits * _SETTLED_SHARE * _FURTHER_LOOK**looks
    suspect = progress.suspect & ((looks < _SUSPECT_LOOKS) | (progress.found_again > 0))
    check = np.where(suspect, _SUSPECT_WORTH, _CHECK_WORTH * (looks == 0))
    worth = np.select([cut, sure, unsure], [check, cuts.chance, promise])
    to_look = progress.look_from_bud * (looks > 0)[:, None]
    return Doubts(
        row=np.arange(len(tracks)),
        position=tracks.bud,
        worth=worth,
        to_last_eye=tracks.to_last_eye,
        to_tried=np.concatenate([to_look[:, None], tracks.to_eyes], 1),
        unsure=unsure,
        cut=cut,
    )[(worth >= _LEAST_WORTH) & (looks < settings.max_looks)]


def doubt_of(tracks: Tracks, row: Ints) -> Doubts:
    """Return one shoot as if nothing else mattered, to be seen from a new side."""
    yes = np.ones(1, bool)
    eyes = tracks.to_last_eye[row], tracks.to_eyes[row]
    return Doubts(row, tracks.bud[row], np.ones(1), *eyes, unsure=yes, cut=~yes)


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

    angle = np.arccos(dot(unit(shown.to_last_eye), unit(to_eye)).clip(-1, 1))
    ratio = range_m / np.maximum(length(shown.to_last_eye), 1e-3)
    alike = np.interp(angle, _LIKE_ANGLES_RAD, (1, 0)) * np.interp(ratio, _LIKE_RANGES, (1, 0))
    good = np.interp(range_m / stand_off_m(settings), _STAND_OFFS, (1, 0))
    good *= np.interp(to_eye[:, 2] / range_m, np.sin(_ELEVATIONS_RAD), (0, 1, 1, 0))
    new = novelty(to_eye[:, None], shown.to_tried, _NEW_RAD)[:, 0]
    framed[view, own] *= np.select(
        [shown.cut, shown.unsure], [alike, good * new], np.maximum(alike, good)
    )
    return framed
