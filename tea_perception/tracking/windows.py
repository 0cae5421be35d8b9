"""Reading shoots in kept views, through windows that their 3D estimates place."""

from collections.abc import Callable, Sequence

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Pixels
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
    groups = [(views[n], np.flatnonzero(index == n)) for n in np.unique(index).tolist()]
    ends_xy, least_px = np.empty((len(ends), 2, 2)), _LEAST_SPAN * span_m(ends)
    for view, rows in groups:
        local = view.aligned.inverse().apply(ends[rows])
        ends_xy[rows] = view.camera.project(local) + 0.5
        least_px[rows] *= view.camera.fx / np.maximum(local[:, 1, 2], 0.01)
    readings = read([views[n].rgb for n in index.tolist()], ends_xy, least_px)
    parts = []
    for view, rows in groups:
        own = readings[rows]
        reading = Reading(own.keypoints, own.grade_probabilities, own.score)
        seen = Sightings.of(reading, body[rows], view.camera, view.pose)
        parts.append(Observations.of(seen, view, passes[rows], ends[rows]))
    return Observations.join(parts)[np.argsort(np.concatenate([rows for _, rows in groups]))]
