"""The close reader's architecture and window. A model stores both beside its weights."""

from dataclasses import dataclass, field
from typing import Any

WINDOWS_A_BATCH = 8
"""The most that go through the reader at once. So few stay in a CPU's cache."""


@dataclass(frozen=True)
class Window:
    """How the reader sees a shoot: upright, and at one size. All values are in its pixels."""

    size_xy: tuple[int, int] = (96, 160)
    node_xy: tuple[float, float] = (48.0, 80.0)
    """Where the first leaf's node is expected. The tip is straight above it."""
    span_px: float = 56.0
    """From that node to the tip."""

    def __post_init__(self) -> None:
        if any(side <= 0 or side % 16 for side in self.size_xy) or not self.span_px > 0:
            raise ValueError(f"a window needs sides that are multiples of 16, and a span: {self}")


@dataclass(frozen=True)
class ReaderConfig:
    channels: tuple[int, int, int, int] = (32, 48, 96, 128)
    """At strides 2, 4, 8 and 16."""
    blocks: tuple[int, int] = (2, 3)
    """Residual blocks at strides 8 and 16."""
    window: Window = field(default_factory=Window)

    @classmethod
    def of_width(cls, width: float) -> "ReaderConfig":
        """Return the default reader with `width` times its channels."""
        c2, c4, c8, c16 = (8 * max(round(c * width / 8), 1) for c in cls.channels)
        return cls((c2, c4, c8, c16))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ReaderConfig":
        size_xy, node_xy, span_px = (stored["window"][k] for k in ("size_xy", "node_xy", "span_px"))
        window = Window(tuple(size_xy), tuple(node_xy), span_px)
        return cls(tuple(stored["channels"]), tuple(stored["blocks"]), window)

    def describe(self) -> str:
        width, height = self.window.size_xy
        return (
            f"close reader of {'-'.join(map(str, self.channels))} channels on {width}×{height} px"
        )
