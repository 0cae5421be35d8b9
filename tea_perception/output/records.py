"""The JSON lines of `detect` and `pick`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing
from tea_perception.core.grades import GRADES
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import NS
from tea_perception.picking.targets import Pick, Target
from tea_perception.result import Result

Record = dict[str, Any]
FULL_RECORD_KEYS = ("stamp", "picks", "candidates")
"""These tell a line of `pick --json` from one of a harvest's cuts."""


def detection_record(image: Path, shoots: Shoots) -> Record:
    detections = []
    for row, grade in enumerate(shoots.grade):
        detection = {
            "grade": GRADES[grade],
            "score": round(float(shoots.score[row]), 5),
            "box": shoots.xyxy[row].round(2).tolist(),
        }
        if shoots.keypoints is not None:
            tip, *nodes = shoots.keypoints.xy[row, : grade + 2].round(2).tolist()
            detection |= {"tip": tip, "nodes": nodes}
        detections.append(detection)
    return {"image": str(image), "detections": detections}


def pick_record(result: Result) -> Record:
    """Return the part of a line of `pick --json` that a score needs."""
    return {
        "stamp": result.stamp_ns / NS,
        "frame_id": result.frame_id,
        "standard": result.standard,
        "trim": result.trim,
        "picks": [pick_entry(pick) for pick in result.picks],
        "withheld": dict(result.withheld),
        "fault": str(result.checks.fault or ""),
    }


def full_record(result: Result) -> Record:
    """Return the whole line, with what to look at next."""
    view = result.next_view
    return pick_record(result) | {
        "state": result.state,
        "candidates": [
            _place(each) | {"reason": each.reason} | ({"doubt": each.doubt} if each.doubt else {})
            for each in result.candidates
        ],
        "next_view": view
        and {
            "position": view.translation.round(6).tolist(),
            "orientation": view.xyzw.round(6).tolist(),
        },
    }


def pick_entry(pick: Pick) -> Record:
    return _place(pick) | {
        "axis": pick.axis.round(6).tolist(),
        "covariance": pick.covariance.ravel().round(12).tolist(),
        "approach": pick.approach.round(6).tolist(),
        "clearance": round(pick.clearance, 3),
        **({"arm": pick.arm} if pick.arm else {}),
    }


def _place(target: Target) -> Record:
    return {
        "id": target.id,
        "grade": target.grade,
        "seen": target.seen,
        "score": round(target.score, 5),
        "position": target.position.round(6).tolist(),
    }


@contextmanager
def writing(path: Path | None) -> Iterator[Callable[[Record], None]]:
    """Yield a function that adds a line. The file appears when the block succeeds."""
    if path is None:
        yield lambda _: None
        return
    with replacing(path) as scratch, scratch.open("w") as file:
        yield lambda record: print(json.dumps(record), file=file)


def read_records(path: Path) -> Iterator[Record]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    yield json.loads(line)
                except (ValueError, RecursionError) as error:
                    raise InputError(f"{path}, line {number}, is not JSON: {error}") from error
