"""One line on a frame's result, with what to do if it has no picks."""

from tea_perception.core.reasons import Reason
from tea_perception.result import Result


def summary(result: Result) -> str:
    if result.picks:
        return f"{len(result.picks)} picks"
    if not result.withheld:
        return "no picks: no shoot is in view"
    reason, count = result.withheld.most_common(1)[0]
    return f"no picks: {count} shoots are withheld as {reason}; {Reason(reason).remedy}"
