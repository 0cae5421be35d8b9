"""What a harvest leaves to its user, beyond the row and the survey pass."""

from dataclasses import dataclass

from tea_perception.core.options import check_ranges, option
from tea_perception.setup_check.turns import TURNS_DEG

RENDERERS = ("embree", "gazebo")


@dataclass(frozen=True)
class Robot:
    arm_error: float = option(0.0, "σ of where the blade lands, on each axis, m.", 0, 0.05)
    missed_cuts: float = option(0.0, "The share of cuts in which the blade fails to close.", 0, 1)
    renderer: str = option("embree", "Gazebo must be installed, and is slower.", choices=RENDERERS)
    mount_turn: float = option(
        0.0, "How far the camera is turned from where tf has it, about a drawn axis, deg.", 0, 20
    )
    mount_shift: float = option(0.0, "How far it is shifted, in a drawn direction, m.", 0, 0.1)

    def __post_init__(self) -> None:
        check_ranges(self)


@dataclass(frozen=True)
class Plan:
    views: str = option(
        "next", "Follow the next view, or look at random places.", choices=("next", "random")
    )
    max_views: int = option(70, "The most views after the survey. 0: no second looks.", 0, 10_000)
    setup_views: int = option(
        len(TURNS_DEG),
        "Turns of the camera on the spot before the first cut, which show its mount.",
        0,
        len(TURNS_DEG),
    )
    reach: float = option(
        0.5, "How far the arm reaches along the row, each way from its middle, m.", 0.01, 1
    )

    def __post_init__(self) -> None:
        check_ranges(self)
