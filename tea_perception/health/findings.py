"""What a disease model finds in one image."""

from dataclasses import dataclass

from tea_perception.core.arrays import Floats, Ints, Rows


@dataclass(frozen=True)
class Findings(Rows):
    """Parallel arrays, a row a finding, in source pixels. A classification covers the image."""

    xyxy: Floats
    score: Floats
    category: Ints
    """An index into the model's classes."""
