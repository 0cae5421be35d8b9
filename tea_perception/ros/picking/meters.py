"""How often things arrive."""

import time
from collections import deque

import numpy as np

_WINDOW = 30


class Meter:
    def __init__(self) -> None:
        self.count = 0
        self.missed = 0
        """Messages that gaps in the stamps imply: lost on the way, or dropped as backlog."""
        self._started = time.monotonic()
        self._arrivals: deque[float] = deque(maxlen=_WINDOW)
        self._gaps_ns: deque[int] = deque(maxlen=_WINDOW)
        self._stamp_ns = 0

    def tick(self, stamp_ns: int) -> None:
        self.count += 1
        gap_ns, self._stamp_ns = stamp_ns - self._stamp_ns, stamp_ns
        if self._arrivals and gap_ns > 0:
            self._gaps_ns.append(gap_ns)
            period_ns = sorted(self._gaps_ns)[len(self._gaps_ns) // 4]
            self.missed += int(np.clip(round(gap_ns / period_ns) - 1, 0, _WINDOW))
        self._arrivals.append(time.monotonic())

    @property
    def silent_s(self) -> float:
        return time.monotonic() - (self._arrivals[-1] if self._arrivals else self._started)

    @property
    def rate_hz(self) -> float:
        if len(self._arrivals) < 2:
            return 0.0
        span = max(self._arrivals[-1], time.monotonic() - 0.5) - self._arrivals[0]
        return (len(self._arrivals) - 1) / max(span, 1e-6)
