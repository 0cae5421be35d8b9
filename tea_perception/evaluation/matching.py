"""Each published pick, held against the truth."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot, length, unit
from tea_perception.core.errors import InputError
from tea_perception.core.grades import grade_named
from tea_perception.evaluation.verdicts import NO_SHOOT, Plant, Verdict
from tea_perception.output.records import Record
from tea_perception.simulation.truth import FRAME_ID, Truth

MATCH_RADIUS_M = 0.02
"""A pick that cuts nothing is still meant for a shoot whose best cut is this near."""
MIN_VISIBLE = 0.5
MIN_LENGTH_PX = 30


@dataclass(frozen=True)
class Matches(Rows):
    """A row for each id at its first listing, since an arm acts on that.

    Errors are against the best cut of the stated grade, and NaN where the pick is for no shoot.
    """

    verdict: Ints
    harvests: Bools
    """Whether it is a good cut of a shoot that should be found."""
    shoot: Ints
    """The row in the truth of the shoot that it is for, or `NO_SHOOT`."""
    whole: Bools
    """Whether its grade is that of the whole shoot."""
    score: Floats
    position: Floats
    along_m: Floats
    """Above the best cut."""
    across_m: Floats
    axis_error_deg: Floats
    mahalanobis2: Floats

    @property
    def good(self) -> Bools:
        return self.verdict == Verdict.GOOD


@dataclass(frozen=True)
class Harvest:
    """The picks of one recording."""

    matches: Matches
    wanted: Bools
    """Which true shoots should be found: at least half visible, 30 px long, and of the standard."""
    standard: str


def match(records: Iterable[Record], truth: Truth, standard: str = "") -> Harvest:
    """Judge the lines of `pick --json`. `standard` is for lines that do not state their own."""
    listed: set[str] = set()
    frames, standards, trim = [], set(), True
    for number, record in enumerate(records, 1):
        with naming_faults(f"frame {number} of the picks"):
            if record["frame_id"] != FRAME_ID:
                raise InputError(
                    f"it is in {record['frame_id']!r}, but the truth is in {FRAME_ID!r}. "
                    f"Run `pick` with --target-frame {FRAME_ID}."
                )
            standards.add(str(record.get("standard", standard)))
            trim &= bool(record.get("trim", True))
            new = {str(p["id"]): p for p in record["picks"] if str(p["id"]) not in listed}
            listed |= new.keys()
            frames.append(_matches(list(new.values()), Plant(truth, float(record["stamp"]))))
    if not frames:
        raise InputError("there are no frames of picks to score")
    if len(standards := standards | ({standard} - {""})) > 1:
        raise InputError(f"the picks need one standard, but {sorted(standards)} are stated")
    matches, (standard,) = Matches.join(frames), standards
    wanted = (truth.visible >= MIN_VISIBLE) & (truth.length_px >= MIN_LENGTH_PX)
    if standard:
        leaves = grade_named(standard)
        wanted &= (truth.grade == leaves) | (trim & (truth.grade > leaves))
    cuts = np.flatnonzero(matches.verdict != Verdict.MISSED)
    first = np.unique(matches.shoot[cuts], return_index=True)[1]
    matches.verdict[np.delete(cuts, first)] = Verdict.TWICE
    matches.harvests[:] = matches.good & wanted[matches.shoot]
    return Harvest(matches, wanted, standard)


@contextmanager
def naming_faults(what: str) -> Iterator[None]:
    """Turn what a malformed line of picks raises into an error for its user."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{what} lacks {error}") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: {error}") from error


def column_of(picks: list[Record], name: str, *shape: int) -> Floats:
    values = np.array([pick[name] for pick in picks], float).reshape(len(picks), *shape)
    if not np.isfinite(values).all():
        raise ValueError(f"a {name} is not finite")
    return values


def _matches(picks: list[Record], plant: Plant) -> Matches:
    column = partial(column_of, picks)
    position, axis = column("position", 3), unit(column("axis", 3))
    grade = np.array([grade_named(pick["grade"]) for pick in picks], int)
    verdict, shoot = plant.judge(position, axis, grade)
    near = plant.neighbours(position)
    gaps = length(plant.best_cuts(near, grade[:, None])[0] - position[:, None])
    nearest = near[np.arange(len(picks)), gaps.argmin(1)]
    shoot = np.where((shoot == NO_SHOOT) & (gaps.min(1) <= MATCH_RADIUS_M), nearest, shoot)

    best, true_axis = plant.best_cuts(shoot, grade)
    own = np.where(shoot == NO_SHOOT, np.nan, 1)
    error = (position - best) * own[:, None]
    along = dot(error, true_axis)
    precision = np.linalg.inv(column("covariance", 3, 3))
    return Matches(
        verdict=verdict,
        harvests=np.zeros(len(picks), bool),
        shoot=shoot,
        whole=(shoot != NO_SHOOT) & (plant.grade[shoot] == grade),
        score=column("score"),
        position=position,
        along_m=along,
        across_m=length(error - along[:, None] * true_axis),
        axis_error_deg=np.degrees(np.arccos(dot(axis, true_axis).clip(-1, 1))) * own,
        mahalanobis2=np.einsum("ni,nij,nj->n", error, precision, error),
    )
