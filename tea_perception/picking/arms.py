"""Sharing the picks among several arms, and keeping the arms apart."""

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, length
from tea_perception.frames.frame import Frame
from tea_perception.picking.progress import NO_ARM, Progress
from tea_perception.settings import Settings


def in_reach(positions: Floats, frame: Frame, settings: Settings) -> Bools:
    """Return (N, arms): which arms reach (N, 3) cuts. Without `arms` there is one."""
    if frame.reach:
        positions = (frame.reach.pose @ frame.output.pose.inverse()).apply(positions)
    whole = [*settings.reach_min, *settings.reach_max]
    own = settings.arm_reach or whole * max(len(settings.arms), 1)
    low, high = np.reshape([*whole, *own], (-1, 2, 3)).swapaxes(0, 1)
    inside = ((positions[:, None] >= low) & (positions[:, None] <= high)).all(2)
    return inside[:, :1] & inside[:, 1:]


class Arms:
    def __init__(self) -> None:
        self._firsts: dict[int, int] = {}
        """The number of each arm's first pick, to which it may be under way."""

    def share(
        self, rows: Ints, positions: Floats, progress: Progress, frame: Frame, settings: Settings
    ) -> Ints:
        """Note an arm for each row. Return those that are clear of other arms, firsts first."""
        _assign(rows, in_reach(positions[rows], frame, settings), progress)
        arm, number = progress.arm, progress.number
        kept = np.array([self._firsts.get(arm[row]) == number[row] for row in rows], bool)
        firsts: list[int] = []

        def is_clear(row: int) -> bool:
            others = [first for first in firsts if arm[first] != arm[row]]
            return bool((length(positions[others] - positions[row]) >= settings.arm_spacing).all())

        for row in [*rows[kept], *rows[~kept]]:
            if arm[row] not in arm[firsts] and is_clear(row):
                firsts.append(row)
        self._firsts = {arm[row]: number[row] for row in firsts}
        return np.array([*firsts, *(r for r in rows if r not in firsts and is_clear(r))], int)


def _assign(rows: Ints, reaches: Bools, progress: Progress) -> None:
    """A shoot stays with its arm. A new one goes to the least busy that has not failed it."""
    arms = np.arange(reaches.shape[1])
    untried = reaches & ((progress.failed_arms[rows, None] >> arms) & 1 == 0)
    able = np.where(untried.any(1, keepdims=True), untried, reaches)
    own = progress.arm[rows]
    stays = (own != NO_ARM) & able[np.arange(len(rows)), own]
    load = np.bincount(own[stays], minlength=len(arms))
    loose = np.flatnonzero(~stays)
    for at in loose[np.argsort(able[loose].sum(1), kind="stable")]:
        progress.arm[rows[at]] = chosen = np.where(able[at], load, np.inf).argmin()
        load[chosen] += 1
