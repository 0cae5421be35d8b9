"""Reading shoots in kept views, through windows that their 3D estimates place."""

from collections.abc import Callable, Sequence

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Pixels, cross
from tea_perception.locating.sightings import BodyDepths, Reading, Sightings
from tea_perception.reading.reader import Readings
from tea_perception.tracking.kept_views import KeptViews
from tea_perception.tracking.observations import Observations
from tea_perception.tracking.tracks import span_m

Read = Callable[[Sequence[Pixels], Floats, Floats], Readings]
"""As `Reader`."""
_LEAST_SPAN = 0.6
"""A shoot that is seen nearly end on counts as this share of its true length."""


def read_windows(
    read: Read, views: KeptViews, index: Ints, ends: Floats, body: BodyDepths, passes: Ints
) -> Observations:
    """Read N shoots with those (N, 2, 3) ends, each in the view of that index."""
    places, cameras = views.viewpoints()[index], [views[n].camera for n in index.tolist()]
    offset = ends - (places.eye + places.correction[:, :3])[:, None]
    local = (offset - cross(places.correction[:, None, 3:], offset)) @ places.rotation
    groups = {own: np.flatnonzero([each == own for each in cameras]) for own in set(cameras)}
    ends_xy, least_px = np.empty((len(ends), 2, 2)), _LEAST_SPAN * span_m(ends)
    for camera, rows in groups.items():
        ends_xy[rows] = camera.project(local[rows]) + 0.5
        least_px[rows] *= camera.fx / np.maximum(local[rows, 1, 2], 0.01)
    readings = read([views[n].rgb for n in index.tolist()], ends_xy, least_px)
    seen = Sightings.blank(len(ends))
    for camera, rows in groups.items():
        own, place = readings[rows], places[rows]
        reading = Reading(own.keypoints, own.grade_probabilities, own.score)
        seen[rows] = Sightings.of(reading, body[rows], camera, place.rotation, place.eye)
    return Observations.of(seen, places, passes, ends)
