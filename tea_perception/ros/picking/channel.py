"""One camera as the node hears it: its feed, its rates, and the last verdict on it."""

import posixpath
import time

from tea_perception.ros.common.diagnostics import WARN
from tea_perception.ros.common.inputs import Input
from tea_perception.ros.picking.meters import Meter
from tea_perception.settings import Settings
from tea_perception.streams.feed import Feed
from tea_perception.streams.intake import Intake
from tea_perception.streams.topics import IMAGES


class Channel:
    """`name` is one of `cameras`, or empty for the only one."""

    def __init__(self, name: str, settings: Settings, intake: Intake) -> None:
        self.name, self.feed = name, Feed(settings, intake)
        self.meters = {topic: Meter() for topic in IMAGES}
        self.images: dict[str, Input] = {}
        self.readings: dict[str, str] = {}
        self.judge(WARN, "waiting for the first frame", working=False)

    def topic(self, name: str) -> str:
        return posixpath.join(self.name, name)

    def judge(self, level: bytes, message: str, *, working: bool) -> None:
        """`working`: the lists rest on its frames."""
        self.level, self.message, self.working = level, message, working
        self.judged_at = time.monotonic()

    def rates(self) -> dict[str, str]:
        return {f"{self.topic(n)}, Hz": f"{meter.rate_hz:.1f}" for n, meter in self.meters.items()}

    def losses(self) -> dict[str, int]:
        missed = {f"missed: {self.topic(n)}": meter.missed for n, meter in self.meters.items()}
        return missed | {f"dropped: {self.topic(why)}": n for why, n in self.feed.dropped.items()}
