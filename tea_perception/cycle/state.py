"""What a planner should do now."""

from collections.abc import Callable

from tea_perception.frames.pose import Pose

STATES = PICK, LOOK, WAIT, DONE, FAULT = "pick", "look", "wait", "done", "fault"


def state_without_picks(
    steady: bool, plan: Callable[[], Pose | None], waiting: bool, impaired: bool
) -> str:
    """`steady`: the camera has halted and looked. `waiting`: time alone may bring a pick.

    `impaired`: a camera shows nothing, so an empty list does not prove that the work is done.
    """
    if not steady:
        return WAIT
    if plan():
        return LOOK
    if impaired:
        return FAULT
    return WAIT if waiting else DONE
