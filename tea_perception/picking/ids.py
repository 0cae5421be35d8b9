"""The names under which a planner knows the tracks."""

import secrets

from tea_perception.core.arrays import Ints


class Ids:
    def __init__(self, prefix: str = "") -> None:
        # Track numbers are unique across resets, and a random prefix makes them so across restarts.
        self._prefix = prefix or secrets.token_hex(4)
        self._first = self._next = 0

    def meet(self, numbers: Ints) -> None:
        self._next = max(self._next, int(numbers.max(initial=-1)) + 1)

    def reset(self) -> None:
        self._first = self._next

    def of(self, number: int) -> str:
        return f"{self._prefix}-{number}"

    def number_in(self, pick_id: str) -> int:
        """Return the track's number, or -1 if the id is none of ours."""
        prefix, _, number = pick_id.strip().rpartition("-")
        ours = prefix == self._prefix and number.isdecimal() and len(number) < 19
        return int(number) if ours else -1

    def why_unknown(self, pick_id: str) -> str:
        """Explain an id that belongs to no track."""
        number = self.number_in(pick_id)
        if not 0 <= number < self._next:
            return "it was not given out since this program started"
        if number < self._first:
            return "it is from before a reset: by tea/reset, a restart of time, or a new frame"
        return "its shoot was forgotten, having been out of sight for longer than id_lifetime"
