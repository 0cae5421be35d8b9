"""The names under which a planner knows the tracks."""

import secrets


class Ids:
    def __init__(self) -> None:
        # Track numbers are unique across resets, and this makes them so across restarts.
        self._prefix = secrets.token_hex(4)

    def of(self, number: int) -> str:
        return f"{self._prefix}-{number}"

    def number_in(self, pick_id: str) -> int:
        """Return the track's number, or -1 if the id is none of ours."""
        prefix, _, number = pick_id.strip().partition("-")
        ours = prefix == self._prefix and number.isdecimal() and len(number) < 19
        return int(number) if ours else -1
