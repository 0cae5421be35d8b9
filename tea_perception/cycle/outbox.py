"""Reports of cuts on their way out: first to the ledger, and only then to the planner."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from tea_perception.cycle.ledger import Ledger
from tea_perception.cycle.reports import CutReport
from tea_perception.frames.pose import Pose

_MOST_UNREAD = 10_000


class Outbox:
    """What cannot be written waits, in order, and `save` raises until it can."""

    def __init__(self, ledger: Ledger | None) -> None:
        self._ledger = ledger
        self._steps: deque[Callable[[], None]] = deque()
        self._saved: deque[CutReport] = deque(maxlen=_MOST_UNREAD)

    def add(self, reports: Sequence[CutReport]) -> None:
        if reports:
            if self._ledger:
                self._steps.append(partial(self._ledger.write, reports))
            self._steps.append(partial(self._saved.extend, reports))

    def follow(self, shift: Pose) -> None:
        if self._ledger:
            self._steps.append(partial(self._ledger.move, shift))

    def save(self) -> None:
        while self._steps:
            self._steps[0]()
            self._steps.popleft()

    def stored(self) -> list[CutReport]:
        self.save()
        return self._ledger.read() if self._ledger else []

    def take(self) -> tuple[CutReport, ...]:
        reports = tuple(self._saved)
        self._saved.clear()
        return reports
