"""What the pipeline hands to a planner."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from tea_perception.consistency.faults import Fault
from tea_perception.cycle.counts import Counts
from tea_perception.cycle.focus import Focus
from tea_perception.cycle.scout import no_view
from tea_perception.cycle.state import WAIT
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.pose import Pose
from tea_perception.picking.targets import Candidate, Pick
from tea_perception.setup_check.fitting import Fit


@dataclass(frozen=True)
class Checks:
    """How well colour, depth and tf agree. What could not be measured is None."""

    fault: Fault | None = None
    """While they contradict each other, in this frame's camera.

    As a string it gives the likely cause and its remedy.
    """
    residual_m: float | None = None
    """How far the bush is from where a kept view has it, in the target frame."""
    slips: int = 0
    """How often it has jumped, and the picks have followed it."""
    depth_scale: float | None = None
    """Measured depth over true. The picks are corrected for it."""
    sway_speed: float | None = None
    """Of the shoots, m/s."""
    held: bool = False
    """Whether the result was left empty: for the fault, or until the next frame clears a doubt."""
    setup: Fit = field(default_factory=Fit.unobserved, compare=False)
    """The errors of the mount, the clock and depth's scale, as far as the motion has shown them."""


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
    decide: Callable[[], str] = field(default=lambda: WAIT, repr=False)
    focus: Focus | None = None
    """The shoot that `Pipeline.focus` named, while it stands and the input is sound."""
    shoot_ids: tuple[str, ...] = ()
    """For each of `shoots`, its track's id, or an empty one."""

    @property
    def state(self) -> str:
        """What to do now: `pick`, `look`, `wait`, `done` or `fault`."""
        return self.decide()

    def picks_for(self, arm: str) -> tuple[Pick, ...]:
        """Return the list of one of `arms`."""
        return tuple(pick for pick in self.picks if pick.arm == arm)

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
