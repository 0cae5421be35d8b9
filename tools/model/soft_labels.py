"""Write the verdicts that the networks learn from: the committed ones, and the teacher's.

    ./run python tools/model/soft_labels.py VERDICTS IMAGES [--finds FINDS] [--corrections JSON]

It writes `IMAGES/verdicts.json`. With the finds of `judge.py`, all else is background.
"""

import argparse
import json
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Floats, length
from tea_perception.core.grades import GRADES
from tea_perception.detection.shoots import bud_ends
from tea_perception.frames.image_files import images_in
from tea_perception.labels.label_files import VERDICTS
from tea_perception.labels.verdicts import DOUBTS, FALSE, REST, SHOOT, Find

LEAST_SHOOT, LEAST_DOUBT, CERTAIN = 0.45, 0.18, 0.7
"""Of the teacher's score, which is also lowered by any doubt about the points."""
_SURE_GRADE, _NEAR = 0.55, 0.5


def merged(verdicts: list[Find], finds: list[Find]) -> list[Find]:
    """A verdict stands, unless it was a doubt that the teacher resolves."""
    verdicts, false = list(verdicts), []
    for find in sorted(finds, key=lambda find: -find["read"]):
        own = _verdict_on(find)
        near = [v for v in verdicts if _is_near(_ends(own), _ends(v))]
        if own["verdict"] in FALSE:
            false += [own] * all(v["verdict"] in FALSE for v in near)
        elif not near or (own["verdict"] == SHOOT and all(v["verdict"] in DOUBTS for v in near)):
            verdicts = [v for v in verdicts if v not in near] + [own]
    return [*verdicts, *false, REST]


def _verdict_on(find: Find) -> Find:
    if find["read"] < LEAST_DOUBT:
        tip, node = find["ends"]
        return {"tip": tip, "node": node, "verdict": "other", "chance": find["found"]}
    grade = int(np.argmax(find["leaves"]))
    tip, node = bud_ends(np.array([find["points"]]), np.array([grade]))[0].tolist()
    if find["read"] < LEAST_SHOOT:
        return {"tip": tip, "node": node, "verdict": "unsure"}
    shoot = {"tip": tip, "node": node, "verdict": SHOOT, "chance": min(find["read"] / CERTAIN, 1)}
    if grade and find["leaves"][grade] < _SURE_GRADE:
        return shoot | {"nodes": find["points"][1:3]}
    return shoot | {"grade": GRADES[grade], "nodes": find["points"][1 : grade + 2]}


def _ends(verdict: Find) -> Floats:
    return np.array([verdict["tip"], verdict["node"]])


def _is_near(a: Floats, b: Floats) -> bool:
    """Whether they share their middle, or their node, as a bud and its first leaf do."""
    span = max(length(a[0] - a[1]), length(b[0] - b[1]))
    return bool(min(length(a.mean(0) - b.mean(0)), 1.5 * length(a[1] - b[1])) < _NEAR * span)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("verdicts", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--finds", type=Path)
    parser.add_argument("--searched", action="store_true", help="take all else as background")
    parser.add_argument("--corrections", type=Path, help="for the images that it leaves out")
    arguments = parser.parse_args()
    paths = arguments.verdicts, arguments.finds, arguments.corrections
    verdicts, finds, corrections = (json.loads(p.read_text() if p else "{}") for p in paths)
    content = {}
    for path in images_in(arguments.images):
        if not any(fnmatchcase(path.stem, name) for name in corrections.get("leave_out", [])):
            own = verdicts.get(path.name, [])
            whole = arguments.searched or path.name in finds
            content[path.name] = merged(own, finds.get(path.name, [])) if whole else own
    (arguments.images / VERDICTS).write_text(json.dumps(content))


if __name__ == "__main__":
    main()
