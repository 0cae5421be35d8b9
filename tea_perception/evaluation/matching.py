"""Which true shoot each published pick is for, and how far off it is."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, dot, length, unit
from tea_perception.core.errors import InputError
from tea_perception.core.grades import grade_named
from tea_perception.output.records import Record
from tea_perception.simulation.truth import FRAME_ID, Truth

MATCH_RADIUS_M = 0.02
"""A pick further than this from a shoot's cut and from all its nodes is not for that shoot."""
FALSE, DUPLICATE = -1, -2


@dataclass(frozen=True)
class Matches(Rows):
    """A row for each pick in each frame. Errors are NaN where it has no shoot of its own."""

    pick_id: Ints
    """Numbered in order of appearance."""
    shoot: Ints
    """Its row in the truth, `FALSE` or `DUPLICATE`."""
    position: Floats
    error: Floats
    """(N, 3): pick minus truth."""
    axis_error_deg: Floats
    mahalanobis2: Floats
    grade: Ints
    true_grade: Ints


def takeable(truth: Truth, standard: str) -> tuple[Bools, Ints]:
    """Return which shoots should be picked, and how many leaves to take from each."""
    if not standard:
        return np.ones(len(truth.grade), bool), truth.grade
    return truth.grade >= grade_named(standard), np.minimum(truth.grade, grade_named(standard))


def match(records: Iterable[Record], truth: Truth, standard: str = "") -> Matches:
    """Match one to one in each frame, for the least total distance."""
    wanted, leaves = takeable(truth, standard)
    cuts, axes = truth.cuts(leaves)
    ids: dict[str, int] = {}
    frames = []
    for number, record in enumerate(records, 1):
        try:
            if record["frame_id"] != FRAME_ID:
                raise InputError(
                    f"it is in {record['frame_id']!r}, but the truth is in {FRAME_ID!r}. "
                    f"Run `pick` with --target-frame {FRAME_ID}."
                )
            picks, shift = record["picks"], truth.shift_at(float(record["stamp"]))
            position, axis = (_column(picks, name, 3) for name in ("position", "axis"))
            covariance = _column(picks, "covariance", 3, 3)
            landmarks = np.concatenate([cuts[:, None], truth.keypoints[:, 1:]], 1) + shift[:, None]
            shoot = _assign(position, landmarks, wanted)
            own = np.where(shoot >= 0, 1, np.nan)
            error = (position - (cuts + shift)[shoot.clip(0)]) * own[:, None]
            frames.append(
                Matches(
                    np.array([ids.setdefault(str(pick["id"]), len(ids)) for pick in picks], int),
                    shoot,
                    position,
                    error,
                    np.degrees(np.arccos(dot(unit(axis), axes[shoot.clip(0)]).clip(-1, 1))) * own,
                    dot(error, np.einsum("nij,nj->ni", np.linalg.inv(covariance), error)),
                    np.array([grade_named(pick["grade"]) for pick in picks], int),
                    leaves[shoot.clip(0)],
                )
            )
        except KeyError as error:
            raise InputError(f"frame {number} of the picks lacks {error}") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"frame {number} of the picks: {error}") from error
    if not frames:
        raise InputError("there are no frames of picks to score")
    return Matches.join(frames)


def _column(picks: list[Record], name: str, *shape: int) -> Floats:
    return np.array([pick[name] for pick in picks], float).reshape(len(picks), *shape)


def _assign(position: Floats, landmarks: Floats, wanted: Bools) -> Ints:
    shoot = np.full(len(position), FALSE)
    exists = np.isfinite(landmarks[..., 0]) & wanted[:, None]
    close = cKDTree(landmarks[exists]).query_ball_point(position, MATCH_RADIUS_M)
    owner = np.nonzero(exists)[0]
    candidates = np.unique(owner[[index for indices in close for index in indices]])
    distance = np.nanmin(length(position[:, None, None] - landmarks[candidates]), 2)
    shoot[(distance <= MATCH_RADIUS_M).any(1)] = DUPLICATE
    # Capped, so that a pick is never moved off its shoot to make room for a hopeless one.
    rows, columns = linear_sum_assignment(np.minimum(distance, MATCH_RADIUS_M))
    near = distance[rows, columns] <= MATCH_RADIUS_M
    shoot[rows[near]] = candidates[columns[near]]
    return shoot
