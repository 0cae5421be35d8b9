"""What a person is asked about: a find in one picture, or a track in several."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats
from tea_perception.core.grades import KEYPOINTS
from tea_perception.detection.shoots import bud_ends

_FAINT_POWER = 4
"""A find at half the threshold comes up a sixteenth as often as one that passes it."""
_ALONG_A_MARKED_SHOOT = np.array([0, 0.85, 1, 1.6, 2.3])
"""Where its points start, from the tip at 0 to the first leaf's node at 1."""


@dataclass(frozen=True)
class Side:
    """A find as one picture shows it."""

    picture: int
    points_xy: Floats
    """(5, 2), in the order of `KEYPOINTS`."""
    px_per_m: Floats | None = None
    """(2, 3) for a track: how its points move in this picture when they move in the world."""


@dataclass(frozen=True)
class Find:
    sides: tuple[Side, ...]
    grade: int
    """The model's."""
    rank: float | None
    """The lowest is asked about first. A shoot that the person added has none."""

    @classmethod
    def marked(cls, picture: int, tip_xy: Floats, node_xy: Floats) -> "Find":
        points_xy = tip_xy + _ALONG_A_MARKED_SHOOT[:, None] * (node_xy - tip_xy)
        return cls((Side(picture, points_xy),), 1, None)

    def ends_xy(self, side: int) -> Floats:
        return bud_ends(self.sides[side].points_xy[None], np.array([self.grade]))[0]

    def to_dict(self, first_picture: int = 0) -> dict[str, Any]:
        sides = [
            {"picture": first_picture + side.picture}
            | {"points": side.points_xy.astype(float).round(1).tolist()}
            | ({} if side.px_per_m is None else {"px_per_m": side.px_per_m.round().tolist()})
            for side in self.sides
        ]
        return {"sides": sides, "grade": self.grade, "rank": self.rank}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Find":
        sides = tuple(
            Side(
                side["picture"],
                np.reshape(side["points"], (len(KEYPOINTS), 2)),
                np.array(side["px_per_m"]) if "px_per_m" in side else None,
            )
            for side in stored["sides"]
        )
        return cls(sides, stored["grade"], stored["rank"])


def drawn_rank(score_over_threshold: float, rng: np.random.Generator) -> float:
    """Return a place in a weighted shuffle (Efraimidis and Spirakis 2006).

    What the model would report matters most, and comes as an even sample, so that any number of
    verdicts measures it fairly. Fainter finds are mixed in, since they hold its misses.
    """
    return float(rng.exponential() / np.clip(score_over_threshold, 0.01, 1) ** _FAINT_POWER)
