"""How a shoot model errs, as weights on what it and the depth image report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from tea_perception.core.errors import InputError

LEAST, MOST = 0.01, 20.0
"""Of a size or an exponent. At zero a covariance could be singular; far higher, it overflows."""

_LEAVES = {
    "votes": 0.444,
    "sure_votes": 0.157,
    "best_votes": 0.096,
    "1-1": -0.139,
    "1-2": -0.302,
    "1-3": -0.447,
}
_DROP_MM = {
    "1": 0.566,
    "1-1": 2.594,
    "1-2": 0.361,
    "1-3": -3.423,
    "lowest": 3.322,
    "doubt": 7.366,
    "spread": 1.589,
    "above": 3.062,
    "below": 3.247,
    "bud_length": -7.442,
}
_CHANCE = {
    "bias": -2.006,
    "bush": 0.0,
    "geometry": 0.892,
    "exists": 0.522,
    "lowest": -0.071,
    "in_reach": -0.44,
    "visible": -0.822,
    "spread": -1.275,
    "misfit": 0.252,
    "internode": -0.531,
    "1-1": 0.589,
    "1-2": 0.677,
    "1-3": 0.373,
    "score": -0.601,
    "best_score": 0.106,
    "views": 0.309,
    "hit_rate": 0.245,
    "covered": 1.223,
    "crowded": 1.007,
    "support": 0.453,
    "depth_misfit": -0.426,
    "top_misfit": -0.933,
    "top_visible": 1.959,
    "bud_length": -0.504,
    "length": 0.362,
    "sureness": -0.996,
}


def _signed(default: float | dict[str, float]) -> Any:
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata={"least": -MOST})
    return field(default=default, metadata={"least": -MOST})


@dataclass(frozen=True)
class Calibration:
    """Model formats 1 and 2 hold only the weights without a default, and open with the defaults.

    Those were fitted for the model of 0.1.0, with its own eleven held as they were.
    """

    across: float
    """A sighting's error across the ray, in the keypoint's own expected error."""
    along: float
    """The same along the ray."""
    stem: float
    """σ along the stem that every view repeats, in one view's error across the ray."""
    floor_mm: float
    """σ in every direction that no number of views betters."""
    scatter: float
    """A sighting's error along the ray, in the scatter of the body's depth."""
    score: float
    """This and the next three are exponents: how fast the error grows with each sign of trouble."""
    unseen: float
    covered: float
    crowded: float
    leaf: float = field(metadata={"least": -MOST})
    """Log odds for each further leaf, since leaves get hidden and are never invented."""
    covered_leaf: float = field(metadata={"least": -MOST})

    absent: float = 0.01
    """One more such exponent, for a node that the shoot may not have."""
    unsupported_mm: float = 3.7
    """A sighting's error along the ray where none of the body's depth agrees."""
    behind_mm: float = _signed(0.02)
    """How far keypoints lie behind where depth puts them."""
    shared_depth: float = 0.3
    """The part of a depth's variance that other views repeat."""
    calm: float = 0.26
    """The scatter of a track's sightings in still air; see `Sway`."""
    inflation: float = 0.509
    """σ of a cut, in that of its triangulated node."""
    repetition: float = 0.159
    """This and the next are exponents of that factor: of the number of views, and their misfit."""
    misfit: float = 0.685
    ellipsoid: float = 1.142
    """The published σ over that one, so that the 95% ellipsoid covers the long tails too."""
    upright: float = 0.01
    """The weight in a stem's axis of its neighbours' mean, against 1 for its own."""
    upright_if_short: float = 0.774
    """The same, for each unit of its nodes' σ over its length."""
    drop_mm: Mapping[str, float] = _signed(_DROP_MM)
    """How much lower than it seems the best cut lies, for each cue of `picking.cut`."""
    leaves: Mapping[str, float] = _signed(_LEAVES)
    """Log odds of a grade, for each kind of vote and for the grade itself."""
    chance: Mapping[str, float] = _signed(_CHANCE)
    """Log odds of a good cut, for each cue of `picking.chance`."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, least = getattr(self, spec.name), spec.metadata.get("least", LEAST)
            weights = [value]
            if callable(spec.default_factory):
                names = spec.default_factory().keys()
                if not isinstance(value, Mapping) or value.keys() - names:
                    raise InputError(f"{spec.name} must hold weights for {', '.join(names)}")
                # A cue that is left out counts for nothing.
                object.__setattr__(self, spec.name, dict.fromkeys(names, 0.0) | dict(value))
                weights = list(value.values())
            if not all(least <= weight <= MOST for weight in weights):
                raise InputError(f"{spec.name} must be from {least:g} to {MOST:g}, not {value}")


FIRST_CALIBRATION = Calibration(
    across=0.46,
    along=0.94,
    stem=0.32,
    floor_mm=2.21,
    scatter=0.23,
    score=0.86,
    unseen=0.68,
    covered=1.37,
    crowded=0.58,
    leaf=0.37,
    covered_leaf=0.32,
)
"""That of the model of 0.1.0, with which every model of format 1 ran, so these must never change.

It also stands in where there is no other, and a first fit starts from it.
"""
