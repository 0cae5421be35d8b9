"""What a person said of a find, and the verdict that it gives in each of its pictures."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.labels import verdicts
from tea_perception.review.finds import Find

VERDICTS = (verdicts.SHOOT, "other", "unsure")
_FURTHEST_PX = 100_000
_LEAST_PARALLAX = 0.1
"""Two sides that are nearer than this, about 11°, say nothing of a point's depth."""


@dataclass(frozen=True)
class Answer:
    verdict: str
    grade: int | None = None
    moved: dict[tuple[int, int], Floats] = field(default_factory=dict)
    """Where points were dragged to, by side and keypoint."""
    left_out: frozenset[int] = frozenset()
    """The sides that do not show it."""

    @classmethod
    def from_dict(cls, given: dict[str, Any], find: Find) -> "Answer":
        sides, grade = len(find.sides), given.get("grade")
        if given["verdict"] not in VERDICTS:
            raise InputError(f"a verdict is one of {', '.join(VERDICTS)}")
        moved = {
            (index(side, sides, "side"), index(point, len(KEYPOINTS), "point")): pixel(xy)
            for side, point, xy in given.get("moved", ())
        }
        left_out = frozenset(index(side, sides, "side") for side in given.get("left_out", ()))
        grade = None if grade is None else index(grade, len(GRADES), "grade")
        return cls(given["verdict"], grade, moved, left_out)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "grade": self.grade,
            "moved": [[side, point, xy.tolist()] for (side, point), xy in self.moved.items()],
            "left_out": sorted(self.left_out),
        }

    def points_xy(self, find: Find) -> Floats:
        """Return (sides, 5, 2). A track's dragged point moves in 3D, and so in its other sides."""
        points_xy = np.array([side.points_xy for side in find.sides], float)
        for point in {point for _, point in self.moved}:
            sides = [side for side, own in self.moved if own == point]
            wanted_xy = np.array([self.moved[side, point] for side in sides])
            if len(find.sides) > 1:
                px_per_m = np.array([side.px_per_m for side in find.sides])
                off_px = (wanted_xy - points_xy[sides, point]).ravel()
                shift_m = np.linalg.lstsq(px_per_m[sides].reshape(-1, 3), off_px, _LEAST_PARALLAX)
                points_xy[:, point] += px_per_m @ shift_m[0]
            points_xy[sides, point] = wanted_xy
        return points_xy

    def by_picture(self, find: Find) -> dict[int, verdicts.Find]:
        """Return an entry of `verdicts.json` for each picture that shows the find."""
        points_xy = self.points_xy(find).round(1).tolist()
        return {
            side.picture: self._entry(find, points_xy[number])
            for number, side in enumerate(find.sides)
            if number not in self.left_out
        }

    def _entry(self, find: Find, points_xy: list[list[float]]) -> verdicts.Find:
        shoot = self.verdict == verdicts.SHOOT
        grade = self.grade if shoot and self.grade is not None else find.grade
        node = 2 if grade else 1
        entry = {"tip": points_xy[0], "node": points_xy[node], "verdict": self.verdict}
        if shoot and self.grade is not None:
            entry["grade"] = GRADES[grade]
        if shoot and (self.grade is not None or (self.moved and grade)):
            # Under the model's own lowest node, a point is a guess until somebody places it.
            placed = max(node, find.grade + 1, *(point for _, point in self.moved))
            entry["nodes"] = points_xy[1 : min(placed, grade + 1) + 1]
        return entry


def index(value: object, count: int, name: str) -> int:
    if type(value) is not int or not 0 <= value < count:
        raise InputError(f"there is no {name} {str(value)[:40]}")
    return value


def pixel(value: object) -> Floats:
    xy = np.array(value, float)
    if xy.shape != (2,) or not (np.abs(xy) < _FURTHEST_PX).all():
        raise InputError("a point is two numbers: x and y in pixels")
    return xy
