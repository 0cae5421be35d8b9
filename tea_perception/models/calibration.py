"""How large a shoot model's errors are, as weights on what it and the depth image report."""

from dataclasses import dataclass

from tea_perception.core.errors import InputError

LEAST, MOST = 0.01, 20.0
"""Of any weight. At zero a covariance could be singular, and far higher it could overflow."""


@dataclass(frozen=True)
class Calibration:
    across: float
    """σ across the ray, in the keypoint's own expected error."""
    along: float
    stem: float
    """σ along the ray, and added along the stem, in the same unit."""
    floor_mm: float
    """σ in every direction that no keypoint betters."""
    scatter: float
    """σ along the ray, in the scatter of the body's depth."""
    score: float
    """This and the next three are exponents: how fast σ grows with each sign of trouble."""
    unseen: float
    covered: float
    crowded: float
    leaf: float
    """Log odds for each further leaf, since leaves get hidden and are never invented."""
    covered_leaf: float

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if not LEAST <= weight <= MOST:
                raise InputError(f"{name} must be from {LEAST} to {MOST:g}, not {weight}")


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
"""That of the model of 0.1.0, with which every model of format 1 ran, so it must never change.

It also stands in where there is no other, and a first fit starts from it.
"""
