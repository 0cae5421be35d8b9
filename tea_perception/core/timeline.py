"""Stamps that may step back."""

MAX_STEP_BACK_NS = 1_000_000_000
"""Beyond this, a bag has looped or a simulator was reset. Within it, a clock was corrected."""


def restarted(previous_ns: int | None, stamp_ns: int) -> bool:
    return previous_ns is not None and stamp_ns < previous_ns - MAX_STEP_BACK_NS


class Timeline:
    """Turns stamps into a time that only goes forward, for whatever measures ages."""

    def __init__(self) -> None:
        self.stamp_ns: int | None = None
        """The last one."""
        self.ahead_ns = 0
        """By how much the time is ahead of the stamps."""

    def advance(self, stamp_ns: int) -> int:
        if self.stamp_ns is not None and stamp_ns < self.stamp_ns:
            self.ahead_ns += self.stamp_ns - stamp_ns + 1
        self.stamp_ns = stamp_ns
        return stamp_ns + self.ahead_ns
