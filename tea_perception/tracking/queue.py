"""Which shoot to read next in which view: where most is to be gained."""

from typing import NamedTuple

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, cross, length, unit
from tea_perception.frames.frame import NS
from tea_perception.tracking.kept_views import KeptViews
from tea_perception.tracking.observations import SAME_SIDE_RAD, Observations, novelty
from tea_perception.tracking.tracks import UNSEEN, Tracks, span_m

_ALONG_STEM = np.array([-0.3, 0.1, 0.5])[:, None]
"""From the node towards the tip, in lengths between the two."""
_SHARP_PX = 60.0
"""A shoot that is shorter in a view is blurred in its window."""
_NEW_RAD = 0.4
_PLACED = 0.4
"""How far aside the reader still finds a shoot, in its length."""
_VIEWS_A_ROUND = 3
_LEAST_GAIN = 0.008
_REPEAT_NS = round(0.19 * NS)
"""A camera that stands reads a shoot again after this, times the readings that it has. Only such
repeats show the wind."""
_REPEAT_GAIN = 0.03
_FIND_GAIN = 1.0


class Requests(NamedTuple):
    """Windows to read, best first."""

    row: Ints
    """In the tracks."""
    view: Ints
    """An index into the kept views."""
    column: Ints
    """Of the observation that it replaces, or -1."""


def plan_readings(
    tracks: Tracks, rows: Ints, observations: Observations, views: KeptViews, budget: int
) -> Requests:
    """Choose among the kept views for those rows of the tracks, whose `observations` are given."""
    ends, estimate, own = tracks.ends(rows), tracks.estimate[rows], np.arange(len(rows))
    stem, span = ends[:, 0] - ends[:, 1], span_m(ends)
    sight = views.sight(ends[:, 1:] + _ALONG_STEM * stem[:, None])
    rays, covariance = unit(sight.to_eye), estimate.covariance[:, 1]
    aside = np.einsum("nii->n", covariance)[:, None] - ((rays @ covariance) * rays).sum(2)
    placed = 1 / (1 + aside / (_PLACED * span[:, None]) ** 2)
    sharp = np.minimum(span[:, None] * sight.px_per_m / _SHARP_PX, 1)
    worth = sight.clear**2 * sharp * placed * length(cross(rays, unit(stem)[:, None]))

    outdated = observations.outdated(ends)
    current, to_earlier = observations.used & ~outdated, observations.seen.eye - ends[:, 1:]
    new = novelty(sight.to_eye, to_earlier * current[..., None], _NEW_RAD)
    new *= new * _NEW_RAD > SAME_SIDE_RAD / 2
    # The older views have had their turn with a shoot that has no room left.
    new[current.sum(1) >= tracks.to_eyes.shape[1] - 1, :-1] = 0
    promise = np.where(tracks.is_read[rows], estimate.score * estimate.best_score, 0) ** 0.75
    gain = worth * new * (promise / (1 + estimate.sides * current.any(1) / 2))[:, None]
    found = tracks.detection[rows] != UNSEEN
    repeat = is_due(observations, views[-1].stamp_ns) & (found | (worth[:, -1] > 0.1))
    gain[:, -1] = np.maximum(gain[:, -1], _REPEAT_GAIN * promise * repeat)
    # A find is read in its own view before any other, since most are no shoots.
    shoot, column = np.nonzero(observations.used & (observations.passes == 0))
    origin = _index_of(observations.view[shoot, column], views)
    gain[shoot, origin] = _FIND_GAIN * observations.seen.score[shoot, column] + _LEAST_GAIN

    chosen, gains = [], []
    for _ in range(_VIEWS_A_ROUND):
        chosen.append(best := gain.argmax(1))
        gains.append(gain[own, best])
        taken = sight.to_eye[own, best, None]
        gain *= 0.8 * novelty(sight.to_eye, taken, _NEW_RAD) ** 2
        gain[own, best] = 0
    order = np.argsort(-np.ravel(gains), kind="stable")[:budget]
    order = order[np.ravel(gains)[order] >= _LEAST_GAIN]
    shoot, view = order % len(rows), np.ravel(chosen)[order]
    cosines = (unit(to_earlier[shoot]) @ rays[shoot, view, :, None])[..., 0]
    cosines = np.where(tracks.is_read[rows[shoot], None], cosines, 1) * outdated[shoot]
    column = np.where(cosines.max(1) > np.cos(SAME_SIDE_RAD), cosines.argmax(1), -1)
    return Requests(rows[shoot], view, column)


def adds_something(observations: Observations, eye: Floats, buds: Floats, now_ns: int) -> Bools:
    """Return which shoots gain by a sighting from there, for a model whose finds cost nothing."""
    to_earlier = (observations.seen.eye - buds[:, None]) * observations.used[..., None]
    new = novelty((eye - buds)[:, None], to_earlier, SAME_SIDE_RAD / 4)
    return (new[:, 0] >= 1) | is_due(observations, now_ns)


def is_due(observations: Observations, now_ns: int) -> Bools:
    latest_ns = (observations.stamp_ns * observations.used).max(1)
    return np.asarray(now_ns - latest_ns >= _REPEAT_NS * observations.used.sum(1))


def _index_of(numbers: Ints, views: KeptViews) -> Ints:
    """Return where those views are kept. The newest stands in for one that has gone."""
    kept = views.viewpoints().number
    index = np.searchsorted(kept, numbers).clip(max=len(kept) - 1)
    return np.where(kept[index] == numbers, index, len(kept) - 1)
