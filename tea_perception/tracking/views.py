"""The viewpoints from which each shoot was seen."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows, length, unit
from tea_perception.core.grades import GRADES, KEYPOINTS
from tea_perception.frames.pose import Pose
from tea_perception.locating.sightings import Sightings

MAX_VIEWS = 12
"""Of a shoot. A new one then replaces that which adds least."""
SAME_VIEW_RAD = 0.02
"""The network repeats its error within this angle, so such sightings make one view. That also
keeps the evidence the same at any frame rate and any speed."""
MEMORY_SIGHTINGS = 10
"""A view is a running mean of about this many."""
TRAITS = ("score", "covered", "crowded", "support", "has_depth", "radius_rad")
"""The columns of `Sightings` of which only a mean is wanted."""


@dataclass(frozen=True)
class Views(Rows):
    """Each array is (N shoots, views, ...). A view with a `count` of 0 holds nothing."""

    count: Ints
    stamp_ns: Ints
    eye: Floats
    rays: Floats
    range_m: Floats
    across_rad: Floats
    along_m: Floats
    """The scale of each keypoint's error: across its ray, and along it."""
    visible: Floats
    grade_probabilities: Floats
    traits: Floats

    @classmethod
    def blank(cls, shoots: int) -> "Views":
        def zeros(*shape: int, kind: type = float) -> np.ndarray:
            return np.zeros((shoots, MAX_VIEWS, *shape), kind)

        points = len(KEYPOINTS)
        return cls(
            count=zeros(kind=int),
            stamp_ns=zeros(kind=np.int64),
            eye=zeros(3),
            rays=zeros(points, 3),
            range_m=zeros(points),
            across_rad=zeros(points),
            along_m=zeros(points),
            visible=zeros(points),
            grade_probabilities=zeros(len(GRADES)),
            traits=zeros(len(TRAITS)),
        )

    def of(self, rows: Ints) -> "Views":
        """Return those shoots. One of its views fills a shoot's empty ones, so all are finite."""
        count = self.count[rows]
        count = count[:, : np.flatnonzero(count.any(0)).max(initial=0) + 1]
        own = np.where(count > 0, np.arange(count.shape[1]), count.argmax(1)[:, None])
        index = rows[:, None], own
        views = Views(**{name: column[index] for name, column in vars(self).items()})
        return replace(views, count=count)

    def add(
        self, rows: Ints, seen: Sightings, sigmas: tuple[Floats, Floats], now_ns: int, sway: Floats
    ) -> Bools:
        """Take in sightings of the shoots in `rows`, and return which repeat a view.

        `sway` is (N, views): the variance, in m², of how far the shoot has moved since each.
        """
        own, count = np.arange(len(rows)), self.count[rows]
        step_rad = length(self.eye[rows] - seen.eye[:, None]) / seen.range_m[:, 1:2]
        step_rad[count == 0] = np.inf
        repeated = step_rad.min(1) < SAME_VIEW_RAD
        view = np.where(repeated, step_rad.argmin(1), count.argmin(1))
        if len(full := np.flatnonzero(~repeated & (count.min(1) > 0))):
            view[full] = self._most_redundant(rows[full])
        at, (across_rad, along_m) = (rows, view), sigmas
        self.count[at] = np.minimum(np.where(repeated, count[own, view], 0) + 1, MEMORY_SIGHTINGS)
        self.stamp_ns[at] = now_ns

        def blend(column: Floats, new: Floats, share: Floats) -> None:
            column[at] += (new - column[at]) * share.reshape(
                share.shape + (1,) * (new.ndim - share.ndim)
            )

        share = 1 / self.count[at]
        blend(self.visible, seen.visible, share)
        blend(self.grade_probabilities, seen.grade_probabilities, share)
        blend(self.traits, np.column_stack([getattr(seen, name) for name in TRAITS]), share)
        # Where the shoot has moved since, the mean of its places is none of them.
        noise = (across_rad * seen.range_m)[:, 1] ** 2
        share = np.maximum(share, 1 - noise / (noise + sway[own, view]))
        blend(self.eye, seen.eye, share)
        blend(self.rays, seen.rays, share)
        blend(self.across_rad, across_rad, share)
        self.rays[at] = unit(self.rays[at])
        # A range counts by its precision, so that one without depth changes nothing.
        new = share[:, None] / along_m**2
        precision = new + (1 - share[:, None]) / np.maximum(self.along_m[at], 1e-9) ** 2
        blend(self.range_m, seen.range_m, new / precision)
        self.along_m[at] = precision**-0.5
        return repeated

    def _most_redundant(self, rows: Ints) -> Ints:
        """Return the view of each shoot that is nearest to another, for how blunt it is.

        So a pass keeps its baseline, and a close look outlasts the far views that follow it.
        """
        rays = self.rays[rows, :, 1]
        cosines = rays @ rays.swapaxes(1, 2) - 2 * np.eye(MAX_VIEWS)
        gap_rad = np.arccos(cosines.max(2).clip(-1, 1))
        return (gap_rad / (self.across_rad[rows, :, 1] * self.range_m[rows, :, 1])).argmin(1)

    def move(self, rows: Ints, pose: Pose) -> None:
        self.eye[rows] = pose.apply(self.eye[rows])
        self.rays[rows] = self.rays[rows] @ pose.rotation.T
