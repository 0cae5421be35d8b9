"""From the shapes that labelling tools draw to pixels in the image."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tea_perception.core.arrays import Floats, Pixels

EDGE_SLACK = 0.1
"""Tools let a box run a little past the edge. Much further means that the units are wrong."""


def within_image(points_xy: ArrayLike, size_xy: tuple[int, int]) -> Floats:
    """Return (N, 2) pixels, pulled in to the image's edge."""
    points = np.array(points_xy, float).reshape(-1, 2)
    reach = np.abs(points / size_xy - 0.5).max() if len(points) else np.inf
    if not reach <= 0.5 + EDGE_SLACK:
        raise ValueError(f"a shape lies outside its {size_xy[0]}×{size_xy[1]} image")
    return points if reach <= 0.5 else points.clip(0, size_xy)


def box_corners(xyxy: ArrayLike, degrees: float, size_xy: tuple[int, int]) -> Floats:
    """Return corners that bound a box, once it is turned clockwise about its centre as in CVAT."""
    if not degrees:
        return within_image(xyxy, size_xy)
    corners = np.array(xyxy, float).reshape(2, 2)
    centre, half = corners.mean(0), np.abs(corners[1] - corners[0]) / 2
    within_image(centre, size_xy)
    with np.errstate(invalid="ignore"):
        cos, sin = np.abs([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    half = half * cos + half[::-1] * sin
    return within_image(np.clip([centre - half, centre + half], 0, size_xy), size_xy)


def outlines_of(mask: Pixels) -> tuple[Floats, ...]:
    """Return the (N, 2) outline of each part of an (H, W) mask, through its pixels' centres."""
    filled = np.ascontiguousarray(mask > 0, np.uint8)
    contours, _ = cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return tuple(contour[:, 0] + 0.5 for contour in contours if len(contour) > 2)


def check_stated_size(width: object, height: object, size_xy: tuple[int, int]) -> None:
    """Refuse labels that were drawn on a resized or turned copy. LabelImg may write a size of 0."""
    stated = tuple(float(str(side or 0)) for side in (width, height))
    if all(stated) and stated != size_xy:
        cause = "; the tool may have ignored its EXIF turn" if stated[::-1] == size_xy else ""
        raise ValueError(
            f"it labels a {stated[0]:g}×{stated[1]:g} image, but the upright photograph is "
            f"{size_xy[0]}×{size_xy[1]}{cause}"
        )
