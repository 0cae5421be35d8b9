"""One line on a frame's result, with what to do if it has no picks."""

from tea_perception.picking.picks import Result


def summary(result: Result) -> str:
    if result.picks:
        return f"{len(result.picks)} picks"
    if not result.withheld:
        return "no picks: no shoot is in view"
    reason, count = result.withheld.most_common(1)[0]
    return f"no picks: {count} shoots are withheld as {reason}; {REMEDIES[reason]}"


REMEDIES = {
    "no_depth": "check the camera's range and exposure, and that depth is aligned",
    "too_far": "move closer, or raise max_depth; check that float depth is in metres",
    "unconfirmed": "hold the view for confirm_frames frames",
    "gone": "depth shows free space where they were",
    "doubled": "each shares its bud with another, which is withheld or picked",
    "given_up": "they failed max_attempts times; tea/reset offers them again",
    "deferred": "they return after retry_delay",
    "below_standard": "they have fewer leaves than pick_standard",
    "out_of_reach": "move the arm's base, or check reach_frame, reach_min and reach_max",
    "uncertain": "move closer, or check tool_tolerance and the noise parameters",
    "blind": "back the camera off",
}
