"""The pose of the camera that would settle most doubts."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats, Ints, cross, length, unit
from tea_perception.cycle.doubts import Doubts, quality, stand_off_m
from tea_perception.cycle.seen_space import SeenSpace
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.picking.approach import square_to
from tea_perception.settings import Settings

LEAST_QUALITY = 0.45
"""A doubt that a view shows less well adds nothing to its gain."""
LEAST_GAIN = 0.175
"""A view must promise so many picks to be worth the arm's time."""
_TURNS, _ELEVATIONS, _RANGES = np.array(
    list(
        product(np.radians([0, 35, -35, 75, -75]), np.radians([17, 27, 38, 52]), [0.85, 1.1, 1.35])
    )
).T
"""The places tried round a shoot, from the side on which it was seen, and in stand-offs."""
_AIM_LOW = 0.15
"""In stand-offs under the bud, so that the bush fills the picture and not the sky."""
_GROUP_M = 0.06
_GROUPS_A_ROUND, _VIEWS_A_TRIAL = 16, 64
_DETOUR_M = 2.0
"""So much travel halves a view's gain."""
_SHUNNED_M, _SHUNNED_RAD = 0.04, 0.3


class Shunned(NamedTuple):
    """A view that is not to be given again."""

    place: Floats
    ahead: Floats | None = None
    """None rules the place out whichever way the camera would look."""


def next_view(
    doubts: Doubts,
    space: SeenSpace,
    camera: Camera,
    pose: Pose,
    quarter_turns: int,
    shunned: Sequence[Shunned],
    settings: Settings,
) -> Pose | None:
    """Return the best pose of the optical frame, or None if none is both free and worth going to.

    The camera is now at `pose`, and keeps its roll of `quarter_turns`. It avoids `shunned`.
    """
    leaders = _leaders(doubts)
    roll = Rotation.from_euler("z", 90 * quarter_turns, degrees=True).as_matrix()
    for first in range(0, len(leaders), _GROUPS_A_ROUND):
        eyes, aims = _proposals(doubts[leaders[first : first + _GROUPS_A_ROUND]], settings)
        rotations = _level_rotations(unit(aims - eyes)) @ roll
        shown = quality(doubts, eyes, rotations, camera, settings)
        gain = (shown * (shown >= LEAST_QUALITY)) @ doubts.worth
        for place, ahead in shunned:
            same_way = ahead is None or rotations[:, :, 2] @ ahead > np.cos(_SHUNNED_RAD)
            gain[(length(eyes - place) < _SHUNNED_M) & same_way] = 0
        best = np.argsort(-gain / (1 + length(eyes - pose.translation) / _DETOUR_M), kind="stable")
        best = best[gain[best] >= LEAST_GAIN]
        for start in range(0, len(best), _VIEWS_A_TRIAL):
            trial = best[start : start + _VIEWS_A_TRIAL]
            if (free := space.first_free(eyes[trial], settings.camera_radius)) is not None:
                return Pose(rotations[trial[free]], eyes[trial[free]])
    return None


def _leaders(doubts: Doubts) -> Ints:
    """Return one row for each group of neighbours, that of the richest group first."""
    groups = cKDTree(doubts.position).query_ball_point(doubts.position, _GROUP_M)
    leaders, led = [], np.zeros(len(doubts), bool)
    for row in np.argsort([-doubts.worth[group].sum() for group in groups], kind="stable"):
        if not led[row]:
            leaders.append(row)
            led[groups[row]] = True
    return np.array(leaders, int)


def _proposals(leaders: Doubts, settings: Settings) -> tuple[Floats, Floats]:
    """Return places for the camera, and the point at which each looks."""
    back = leaders.to_last_eye
    azimuth = np.arctan2(back[:, 1], back[:, 0])[:, None] + _TURNS
    level, up = np.cos(_ELEVATIONS), np.broadcast_to(np.sin(_ELEVATIONS), azimuth.shape)
    around = np.stack([level * np.cos(azimuth), level * np.sin(azimuth), up], -1)
    stand_off = stand_off_m(settings)
    # The line by which it was seen is the likeliest to be free.
    on_line = np.stack([back, unit(back) * stand_off, unit(back) * 1.3 * stand_off], 1)
    offsets = np.concatenate([around * stand_off * _RANGES[:, None], on_line], 1)
    aims = np.broadcast_to(leaders.position[:, None], offsets.shape)
    return (aims + offsets).reshape(-1, 3), aims.reshape(-1, 3) - (0, 0, _AIM_LOW * stand_off)


def _level_rotations(ahead: Floats) -> Floats:
    """Return (N, 3, 3): upright optical frames that look along unit vectors."""
    down = square_to(np.array([[0.0, 0, -1]]), ahead)
    return np.stack([cross(down, ahead), down, ahead], -1)
