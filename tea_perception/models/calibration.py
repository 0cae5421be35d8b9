"""How a shoot model errs, as weights on what it and the depth image report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from tea_perception.core.errors import InputError

LEAST, MOST = 0.01, 20.0
"""Of a factor or an exponent. At zero a covariance could be singular; far higher, it overflows."""
LEAF_CUES = ("shown", "best_shown", "1-1", "1-2", "1-3")
DROP_CUES = ("1", "1-1", "1-2", "1-3", "lowest", "spread", "above", "below")
CHANCE_CUES = (
    *("bias", "geometry", "exists", "miss", "internode", "1-1", "1-2"),
    *("parallax", "score", "best_score", "found_score", "span", "depth"),
)


def _weights(cues: tuple[str, ...]) -> Any:
    return field(default_factory=dict, metadata={"cues": cues})


@dataclass(frozen=True)
class Calibration:
    across: float
    along: float
    behind: float
    """A keypoint's error across the stem, along it and along the ray, in that which is expected."""
    depth: float
    """The error of a body's depth, in the roughness of that depth."""
    inflation: float
    repetition: float
    """σ of a cut, in that of its fused node; and the exponent by which that grows with the views,
    whose errors are not independent."""
    floor_mm: float
    """σ in every direction that no number of views betters."""
    leaves: Mapping[str, float] = _weights(LEAF_CUES)
    """Log odds that a shoot has each leaf, for each cue of `cutting.stems`."""
    drop_mm: Mapping[str, float] = _weights(DROP_CUES)
    """How much lower than it seems the best cut lies, for each cue of `cutting.cut`."""
    chance: Mapping[str, float] = _weights(CHANCE_CUES)
    """Log odds of a good cut, for each cue of `cutting.chance`."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, cues = getattr(self, spec.name), spec.metadata.get("cues")
            least, weights = LEAST, [value]
            if cues:
                if not isinstance(value, Mapping) or value.keys() - set(cues):
                    raise InputError(f"{spec.name} must hold weights for {', '.join(cues)}")
                # A cue that is left out counts for nothing.
                object.__setattr__(self, spec.name, dict.fromkeys(cues, 0.0) | dict(value))
                least, weights = -MOST, list(value.values())
            if not all(least <= weight <= MOST for weight in weights):
                raise InputError(f"{spec.name} must be from {least:g} to {MOST:g}, not {value}")


UNFITTED = Calibration(
    across=0.6,
    along=1.0,
    behind=2.0,
    depth=1.0,
    inflation=2.0,
    repetition=LEAST,
    floor_mm=0.6,
    leaves={"shown": 1.0},
    chance={"geometry": 1.0},
)
"""What geometry alone says. A first fit starts from it."""
