"""How long each stage takes on this machine."""

import os
import platform
import re
import resource
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS, Frame
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings
from tea_perception.shoot_model import ShootModel, load_detector
from tea_perception.sources.looping import back_and_forth

WARM_UP_FRAMES = 10
HELD_FRAMES = 20
"""Read before the clock starts, so that the disk is not timed."""
MAX_FRAMES = 100_000
_STAGES = "scale", "network", "read", "suppress", "locate", "check", "track", "choose"


@dataclass(frozen=True)
class Timings:
    hardware: str
    image: str
    frames: int
    searched: int
    """The frames on which the networks ran. On the others, their stages count as 0."""
    shoots: float
    picks: float
    """Both are medians over the frames."""
    stages_ms: dict[str, tuple[float, float]]
    """The median and the 95th percentile."""
    means_ms: dict[str, float]
    memory_mb: float

    def table(self) -> str:
        return "\n".join(
            [
                self.hardware,
                f"{self.frames} frames of {self.image}, {self.searched} of them searched; "
                f"{self.shoots:g} shoots and {self.picks:g} picks a frame",
                f"{'stage':18}{'median, ms':>12}{'95th, ms':>10}{'mean, ms':>10}",
                *(
                    f"{name:18}{median:12.2f}{slow:10.2f}{self.means_ms[name]:10.2f}"
                    for name, (median, slow) in self.stages_ms.items()
                ),
                f"Peak resident memory, with the frames held: {self.memory_mb:.0f} MB",
            ]
        )


class Stopwatch:
    """Plays the start of a recording forwards and backwards through one pipeline.

    The frames are stamped at `rate_hz`, or by default at the recording's own rate.
    """

    def __init__(self, frames: Iterable[Frame], settings: Settings, rate_hz: int = 0) -> None:
        self._held, self._settings = list(islice(frames, HELD_FRAMES)), settings
        self._detector = load_detector(settings)
        self._pipeline = Pipeline(settings, model=ShootModel.of(self._detector))
        self._frames = self._endless(rate_hz)
        self._laps: list[dict[str, float]] = []
        self._counts: list[tuple[int, int]] = []
        for frame in islice(self._frames, WARM_UP_FRAMES):
            self._pipeline.process(frame)

    def run(self, count: int) -> None:
        if not 1 <= count <= MAX_FRAMES:
            raise InputError(f"the number of frames must be from 1 to {MAX_FRAMES:,}, not {count}")
        for frame in islice(self._frames, count):
            started = time.perf_counter()
            result = self._pipeline.process(frame)
            total = time.perf_counter() - started
            taken = self._pipeline.seconds
            if result.searched:
                finding = self._detector.find.seconds
                taken = taken | finding | {"suppress": taken["detect"] - sum(finding.values())}
            lap = {name: taken.get(name, 0.0) for name in _STAGES}
            rest = total - lap["network"] - lap["read"]
            self._laps.append(lap | {"all but network": rest, "total": total})
            self._counts.append((len(result.shoots), len(result.picks)))

    def timings(self) -> Timings:
        camera, (shoots, picks) = self._held[0].camera, np.median(self._counts, 0).tolist()
        stages, means = {}, {}
        for name in self._laps[0]:
            taken_ms = [1000 * lap[name] for lap in self._laps]
            median, slow = np.percentile(taken_ms, [50, 95])
            stages[name], means[name] = (float(median), float(slow)), float(np.mean(taken_ms))
        return Timings(
            f"{describe_cpu()}; device {self._settings.device}, {self._settings.threads} threads",
            f"{camera.width}×{camera.height}",
            len(self._laps),
            sum(lap["network"] > 0 for lap in self._laps),
            shoots,
            picks,
            stages,
            means,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        )

    def _endless(self, rate_hz: int) -> Iterator[Frame]:
        held = self._held
        period_ns = abs(held[-1].stamp_ns - held[0].stamp_ns) // max(len(held) - 1, 1) or NS // 30
        period_ns = NS // rate_hz if rate_hz else period_ns
        for index, frame in enumerate(back_and_forth(held)):
            yield replace(frame, stamp_ns=index * period_ns)


def describe_cpu() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
