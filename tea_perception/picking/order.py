"""In what order to pick."""

import numpy as np

from tea_perception.core.arrays import Floats, Ints, length

CLEAR = 0.85
"""A pick joins the unobstructed ones with this share of its approach seen free."""
BLOCKED = 0.6
"""It leaves them only under this, so that noise does not reshuffle the list."""


class Route:
    """Unobstructed picks, then the rest. Those already listed keep their order."""

    def __init__(self) -> None:
        self._clear: list[int] = []
        self._blocked: list[int] = []

    def order(self, numbers: Ints, positions: Floats, clearance: Floats, start: Floats) -> Ints:
        """Return the rows in picking order. An empty route begins nearest to `start`."""
        row_of = {number: row for row, number in enumerate(numbers.tolist())}
        was_clear = np.zeros(len(numbers), bool)
        was_clear[[row_of[number] for number in self._clear if number in row_of]] = True
        clear = clearance >= np.where(was_clear, BLOCKED, CLEAR)
        legs = []
        for listed, members in (self._clear, clear), (self._blocked, ~clear):
            kept = [row_of[n] for n in listed if n in row_of and members[row_of[n]]]
            new = members.copy()
            new[kept] = False
            leg = _extended(kept, np.flatnonzero(new), positions, start)
            listed[:] = numbers[leg].tolist()
            start = positions[leg[-1]] if leg else start
            legs += leg
        return np.array(legs, int)


def _extended(route: list[int], new: Ints, positions: Floats, start: Floats) -> list[int]:
    """Put each new row where it adds least travel, but never first: that pick may be under way."""
    for row in new[np.argsort(length(positions[new] - start))].tolist():
        stops = positions[route]
        detour = length(stops - positions[row])
        detour[:-1] += detour[1:] - length(stops[1:] - stops[:-1])
        route.insert(int(detour.argmin()) + 1 if route else 0, row)
    return route
