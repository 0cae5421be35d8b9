"""What the pipeline hands to a planner."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from tea_perception.consistency.faults import Fault
from tea_perception.core.arrays import Floats
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.pose import Pose
from tea_perception.picking.counts import Counts


@dataclass(frozen=True, eq=False)
class Target:
    """A tracked shoot and its best cut, in metres, in the frame of its `Result`."""

    id: str
    grade: str
    """What the cut takes."""
    seen: str
    """The grade of the whole shoot."""
    score: float
    """The chance of a good cut: that the blade takes `grade`, whole."""
    position: Floats
    axis: Floats
    """Unit vector along the stem, towards the tip."""
    covariance: Floats
    """(3, 3) of the position."""
    approach: Floats
    """Unit vector square to the axis, from the cut towards the clearest side."""
    clearance: float
    """The share of the tool's way in from that side that is free, of what has depth."""
    length: float
    """From the cut to the tip."""
    radius: float
    """How far the leaves reach from the stem."""
    seen_ns: int
    """The stamp of its last sighting."""
    detection: int | None = None
    """Its row in the `shoots` of its `Result`, or None if it is not among them."""


@dataclass(frozen=True, eq=False)
class Pick(Target):
    """A cut that can be made now."""


@dataclass(frozen=True, eq=False)
class Candidate(Target):
    """A shoot to look at, and not to cut. Its approach may never have been judged."""

    reason: str = ""
    """Why it is withheld."""


def no_view() -> None:
    """The plan of a result that has no doubts."""


@dataclass(frozen=True)
class Checks:
    """How well colour, depth and tf agree. What could not be measured is None."""

    fault: Fault | None = None
    """While they contradict each other. As a string it gives the likely cause and its remedy."""
    residual_m: float | None = None
    """How far the scene has moved in the target frame, in the last second."""
    slips: int = 0
    """How often it has jumped, and the picks have followed it."""
    depth_scale: float | None = None
    """Measured depth over true. The picks are corrected for it."""
    sway_speed: float | None = None
    """Of the shoots, m/s."""
    held: bool = False
    """Whether the result was left empty: for the fault, or until the next frame clears a doubt."""


@dataclass(frozen=True, eq=False)
class Result:
    stamp_ns: int
    frame_id: str
    picks: tuple[Pick, ...]
    """In picking order."""
    shoots: Shoots
    """Everything detected in the last image that was searched, picked or not."""
    withheld: Counter[str]
    """How many shoots gave no pick, by reason."""
    standard: str = ""
    """The `pick_standard` to which the picks were cut."""
    checks: Checks = field(default_factory=Checks)
    describe: Callable[[], tuple[Candidate, ...]] = field(default=tuple, repr=False)
    counts: Counts = field(default_factory=Counts)
    trim: bool = True
    """Whether longer shoots were cut to the standard too."""
    plan: Callable[[], Pose | None] = field(default=no_view, repr=False)
    searched: bool = True
    """Whether the networks ran on this frame; see `search_period`."""

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        """The shoots that are withheld, in view or remembered. They are described when read."""
        return self.describe()

    @property
    def next_view(self) -> Pose | None:
        """Where the camera's optical frame would settle most doubts. None if no view is worth it.

        It is searched for only when it is read.
        """
        return self.plan()
