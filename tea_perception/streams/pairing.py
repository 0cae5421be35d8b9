"""Pairing colour with the depth of the same moment."""

from collections import deque
from collections.abc import Callable

from tea_perception.streams.messages import Message, stamp_of
from tea_perception.streams.topics import COLOUR, DEPTH

QUEUE_LENGTH = 10


class Pairer:
    """Calls `paired(colour, depth)` for stamps within the skew. Each message is used once."""

    def __init__(
        self,
        max_skew_ns: int,
        paired: Callable[[Message, Message], None],
        queue_length: int = QUEUE_LENGTH,
    ) -> None:
        self._max_skew_ns, self._paired = max_skew_ns, paired
        self._queues: list[deque[Message]] = [deque(maxlen=queue_length) for _ in (COLOUR, DEPTH)]

    def add(self, stream: int, message: Message) -> None:
        def skew(other: Message) -> int:
            return abs(stamp_of(other) - stamp_of(message))

        others = self._queues[1 - stream]
        if not others or skew(partner := min(others, key=skew)) > self._max_skew_ns:
            self._queues[stream].append(message)
            return
        # What came before this pair can only make an older one.
        self._queues[stream].clear()
        while others.popleft() is not partner:
            pass
        self._paired(*((message, partner) if stream == COLOUR else (partner, message)))
