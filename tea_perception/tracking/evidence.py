"""What the views of a shoot say of it, besides where it is."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows
from tea_perception.tracking.views import TRAITS, Views

_LEAST_PROBABILITY = 0.003


@dataclass(frozen=True)
class Evidence(Rows):
    """Means over the views of N shoots, in which a sharp view counts for more."""

    views: Ints
    votes: Floats
    """(N, 4): the mean log probability of each grade."""
    sure_votes: Floats
    """The same, with each view weighed by its squared odds: a sure one outweighs many unsure."""
    best_votes: Floats
    """The highest log probability that any view gave each grade."""
    visible: Floats
    spread_m: Floats
    """(N, 5): the scale of one view's error across the ray."""
    best_score: Floats
    score: Floats
    covered: Floats
    crowded: Floats
    support: Floats
    has_depth: Floats
    radius_m: Floats


def gather(views: Views) -> Evidence:
    used, spread_m = views.count > 0, views.across_rad * views.range_m
    sharpness = used / spread_m[..., 1]

    def mean(values: Floats, weights: Floats = sharpness) -> Floats:
        return (weights[:, None] @ values)[:, 0] / weights.sum(1, keepdims=True)

    votes = np.log(views.grade_probabilities + _LEAST_PROBABILITY)
    sureness = views.grade_probabilities.max(2)
    odds = sureness / (1 - sureness + _LEAST_PROBABILITY)
    traits = dict(zip(TRAITS, mean(views.traits).T, strict=True))
    return Evidence(
        views=used.sum(1),
        votes=mean(votes),
        sure_votes=mean(votes, sharpness * odds**2),
        best_votes=votes.max(1),
        visible=mean(views.visible),
        spread_m=mean(spread_m),
        best_score=views.traits[..., TRAITS.index("score")].max(1),
        radius_m=traits.pop("radius_rad") * mean(views.range_m)[:, 1],
        **traits,
    )
