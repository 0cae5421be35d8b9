"""Which frame each frame hangs from."""

from tea_perception.core.errors import InputError
from tea_perception.streams.messages import Message, child_of, frame_of


class Parents:
    """Where a frame has both a static link and a moving one, the moving one counts."""

    def __init__(self) -> None:
        self.static: dict[str, str] = {}
        self.moving: dict[str, str] = {}

    def add(self, stamped: Message, *, static: bool) -> None:
        """Take in the link of a `TransformStamped`."""
        (self.static if static else self.moving)[child_of(stamped)] = frame_of(stamped)

    def frames(self) -> list[str]:
        links = self.static | self.moving
        return sorted({*links, *links.values()})

    def ancestry(self, frame: str) -> list[str]:
        """Return the frame, its parent, and so on up to the root."""
        chain = [frame]
        while parent := self.moving.get(chain[-1]) or self.static.get(chain[-1]):
            if parent in chain:
                raise InputError(f"the transforms form a loop through {parent!r}")
            chain.append(parent)
        return chain

    def between(self, target: str, source: str) -> list[str]:
        """Return the frames whose links lie on the way from one frame to the other.

        If nothing connects the two, that is all the way up from each.
        """
        up, down = self.ancestry(source), self.ancestry(target)
        return [frame for frame in up + down if (frame in up) != (frame in down)]
