"""The one shoot to which a planner attends."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tea_perception.frames.pose import Pose
from tea_perception.picking.targets import Target
from tea_perception.tracking.present import Displacement


@dataclass(frozen=True, eq=False)
class Focus:
    target: Target
    """Where the shoot is at the frame's stamp, which in wind is not where it rests."""
    plan: Callable[[], Pose | None] = field(repr=False)
    seen: bool = False
    """Whether this frame showed it. If not, its pose returns to rest, and its covariance grows."""

    @property
    def view(self) -> Pose | None:
        """Where the camera would see it best from a new side. It is searched for when read."""
        return self.plan()

    def displaced(self, by: Displacement) -> "Focus":
        """Return the same, from a `target` that is at rest and whose covariance has no wind."""
        rest = self.target
        target = replace(
            rest,
            position=rest.position + by.offset,
            nodes=rest.nodes + by.offset,
            covariance=rest.covariance + by.covariance,
        )
        return replace(self, target=target, seen=by.seen)
