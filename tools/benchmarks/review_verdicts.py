"""Answer a running `review` from a file of verdicts, by the page's own requests, and then tune.

    ./run python tools/benchmarks/review_verdicts.py ADDRESS VERDICTS [--most N]

The file stands in for a person. A find that it does not have is passed over as unsure, which
teaches nothing, and is not counted.
"""

import argparse
import json
import time
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.core.arrays import length
from tea_perception.labels.verdicts import FALSE, SHOOT, Find

_SAME_FIND = 0.3
"""At the tip and at the node, in the length between the two."""


class Page:
    def __init__(self, address: str) -> None:
        self._address = address
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(self, path: str, body: object = None) -> Any:
        content = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        with self._opener.open(urllib.request.Request(self._address + path, content, headers)) as r:
            return json.load(r)


def verdict_on(find: dict[str, Any], known: list[Find]) -> str | None:
    points = find["sides"][0]["points"]
    ends_xy = np.array([points[0], points[2 if find["grade"] else 1]])
    for own in known:
        judged_xy = np.array([own["tip"], own["node"]])
        if length(ends_xy - judged_xy).max() < _SAME_FIND * length(judged_xy[0] - judged_xy[1]):
            return {SHOOT: SHOOT, **dict.fromkeys(FALSE, "other")}.get(own["verdict"], "unsure")
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("address", help="as `review` prints it")
    parser.add_argument("verdicts", type=Path)
    parser.add_argument("--most", type=int, default=1000)
    arguments = parser.parse_args()
    page, known = Page(arguments.address), json.loads(arguments.verdicts.read_bytes())
    state, given = page.ask("state"), 0
    while state["waiting"] and given < arguments.most:
        (find,) = page.ask(f"finds?number={state['waiting'][0]}")
        name = page.ask(f"pictures/{find['sides'][0]['picture']}")["name"]
        verdict = verdict_on(find, known.get(name, []))
        given += verdict is not None
        answer = {"find": find["number"], "verdict": verdict or "unsure"}
        state = page.ask("answers", {"review": state["review"], "steps": [[answer]]})
    print(f"{given} verdicts of the file; all answers: {state['counts']}", flush=True)

    started, status = time.perf_counter(), page.ask("tuning", {"running": True})
    while status["running"]:
        time.sleep(1)
        status = page.ask("tuning")
    print(f"{json.dumps(status, indent=1)}\n{(time.perf_counter() - started) / 60:.1f} minutes")


if __name__ == "__main__":
    main()
