"""The points of shoots in an image."""

from dataclasses import dataclass

from tea_perception.core.arrays import Floats, Rows


@dataclass(frozen=True)
class Keypoints(Rows):
    """The tip and nodes of N shoots, in the order of `KEYPOINTS`. Only a shoot's first
    `grade + 2` mean anything."""

    xy: Floats
    """(N, 5, 2) source pixels."""
    behind_px: Floats
    """(N, 5) depth behind the middle of the shoot's visible body, in widths of a source pixel."""
    visible: Floats
    """(N, 5) probability that nothing hides it."""
    spread_px: Floats
    """(N, 5) expected absolute error of each coordinate."""
