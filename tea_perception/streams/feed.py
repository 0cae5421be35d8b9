"""A camera's messages in, frames out. The node and the bag reader both use it."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from tea_perception.core.errors import InputError
from tea_perception.core.timeline import restarted
from tea_perception.frames.frame import NS, Frame
from tea_perception.settings import Settings
from tea_perception.streams.assembly import Assembler
from tea_perception.streams.intake import Intake
from tea_perception.streams.links.checked import CLOCK_ADVICE, OTHER_CLOCK_S, CheckedTransforms
from tea_perception.streams.messages import Message, stamp_of
from tea_perception.streams.topics import COLOUR, DEPTH
from tea_perception.streams.transforms import MissingTransformError

MAX_WAITING_PAIRS = 30
_LATE_S = 0.25
"""More than a period of any usable camera."""


class _Pair(NamedTuple):
    colour: Message
    depth: Message
    arrived: float


class Feed:
    def __init__(self, settings: Settings, intake: Intake) -> None:
        self.dropped = Counter[str]()
        """Messages and pairs that gave no frame, by reason."""
        self.problem = ""
        """Why the last pair that failed did."""
        self.skew_ns = 0
        """Of the last pair."""
        self._settings, self._intake = settings, intake
        self._transforms = CheckedTransforms(intake)
        self._assembler = Assembler(settings, self._transforms.lookup, intake.unpack)
        self._waiting: deque[_Pair] = deque()
        self._start_over()

    @property
    def waiting(self) -> bool:
        """Whether a pair has yet to become a frame."""
        return bool(self._waiting)

    @property
    def unusable(self) -> int:
        """How many pairs have failed."""
        return self.dropped["invalid"] + self.dropped["no_transform"]

    def add_image(self, stream: int, message: Message) -> None:
        stamp = stamp_of(message)
        self._repeats[stream] = stamp == self._latest_ns.get(stream)
        if self._repeats[stream] or stamp < 0:
            self.dropped["bad_stamp"] += 1
            return
        latest, straggler = self._latest_ns.get(stream, stamp), self._stragglers.pop(stream, stamp)
        if stamp < latest:
            # One image may be merely out of order. If the next follows on, the clock was set back.
            if straggler >= stamp and not restarted(latest, stamp):
                self._stragglers[stream] = stamp
                self.dropped["out_of_order"] += 1
                return
            self._transforms.follow_images_back(stamp)
            self._start_over()
        self._latest_ns[stream] = stamp
        self._transforms.note_image(stamp)
        self._pair(stream, message)

    def add_info(self, stream: int, message: Message) -> None:
        if stream == COLOUR:
            self._assembler.colour_info = message
        else:
            self._assembler.depth_info = message

    def add_transforms(self, message: Message, *, static: bool) -> None:
        for stamped in message.transforms:
            if not self._transforms.add(stamped, static=static):
                self.dropped["bad_transform"] += 1

    def in_order(self, *, ended: bool = False) -> Iterator[Frame]:
        """Yield every frame that is ready, oldest first. At the end, none waits any longer."""
        while self._waiting:
            try:
                frame = self._assembler.assemble(*self._waiting[0][:2])
            except InputError as error:
                may_come = isinstance(error, MissingTransformError) and not error.too_old
                if may_come and not ended and len(self._waiting) < MAX_WAITING_PAIRS:
                    return
                self._give_up(error)
            else:
                self._waiting.popleft()
                yield frame

    def newest(self, patience_s: float) -> Frame | None:
        """Return the newest frame that is ready, and drop all before it. It never blocks.

        Raises the error of a pair that is unusable, or has waited too long for a transform.
        """
        for index in reversed(range(len(self._waiting))):
            pair = self._waiting[index]
            try:
                frame = self._assembler.assemble(pair.colour, pair.depth)
            except InputError as error:
                # An error kept in a variable would hold these images until the next collection.
                fresh = time.monotonic() - pair.arrived < patience_s
                if fresh and isinstance(error, MissingTransformError):
                    continue
                self._overtake(index)
                self._give_up(error)
                raise InputError(self.problem) from error
            self._overtake(index)
            self._waiting.popleft()
            return frame
        return None

    def why_unpaired(self) -> str:
        """Explain streams that both arrive and never meet."""
        if any(self._repeats.values()):
            return (
                "the images' stamps do not advance. Is the camera frozen, or the simulator paused?"
            )
        if len(self._latest_ns) < 2:
            return "colour and depth do not both arrive with usable stamps"
        gap_s = abs(self._latest_ns[COLOUR] - self._latest_ns[DEPTH]) / NS
        if gap_s > OTHER_CLOCK_S:
            return f"colour and depth are stamped {gap_s:.0f} s apart. {CLOCK_ADVICE}"
        if gap_s > _LATE_S:
            behind = self._latest_ns[DEPTH] < self._latest_ns[COLOUR]
            late, other = ("depth", "colour") if behind else ("colour", "depth")
            return (
                f"{late} is late: it arrives {gap_s * 1000:.0f} ms behind the {other} image of the "
                "same moment. Turn off the driver's depth filters, or lower the resolution or rate."
            )
        return (
            f"colour and depth stamps never meet: the last two are {gap_s * 1000:.0f} ms apart, "
            f"and max_skew is {self._settings.max_skew * 1000:g} ms. Give both streams one frame "
            "rate, and synchronise them in the driver (enable_sync:=true)."
        )

    def _start_over(self) -> None:
        self._overtake(len(self._waiting))
        self._latest_ns: dict[int, int] = {}
        self._stragglers: dict[int, int] = {}
        self._repeats: dict[int, bool] = {}
        self._pair = self._intake.pairer(round(self._settings.max_skew * NS), self._paired)

    def _paired(self, colour: Message, depth: Message) -> None:
        self._transforms.note_pair()
        self.skew_ns = abs(stamp_of(colour) - stamp_of(depth))
        self._waiting.append(_Pair(colour, depth, time.monotonic()))
        if len(self._waiting) > MAX_WAITING_PAIRS:
            self._overtake(1)

    def _overtake(self, count: int) -> None:
        for _ in range(count):
            self._waiting.popleft()
            self.dropped["overtaken"] += 1

    def _give_up(self, error: InputError) -> None:
        self._waiting.popleft()
        self.problem = str(error)
        self.dropped["no_transform" if isinstance(error, MissingTransformError) else "invalid"] += 1
