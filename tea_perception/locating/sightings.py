"""What one frame shows of each shoot."""

from dataclasses import dataclass, replace

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows
from tea_perception.frames.pose import Pose


@dataclass(frozen=True)
class Sightings(Rows):
    """A bearing for each keypoint of N shoots, with a depth where there is a believable one.

    No calibration has a part in them. Lengths are in metres.
    """

    eye: Floats
    """(N, 3): where the camera was."""
    rays: Floats
    """(N, 5, 3) unit vectors. One past the shoot's last leaf is where that leaf's node would be."""
    range_m: Floats
    """(N, 5) along each ray. Without depth it is only a place from which to start."""
    has_depth: Bools
    body: Floats
    """(N, 3): a point on the shoot at which depth was measured."""
    scatter_m: Floats
    """Of the depth over the shoot's body."""
    support: Floats
    """The share of that body whose depth agrees."""
    noise_m: Floats
    """σ of the sensor at that depth."""
    spread_rad: Floats
    """(N, 5): the error that the network expects of each bearing."""
    visible: Floats
    """(N, 5)."""
    radius_rad: Floats
    """How far the leaves reach from the stem."""
    grade_probabilities: Floats
    score: Floats
    covered: Floats
    """The share of the stem under the lowest node that depth shows to be behind something."""
    crowded: Floats
    """The largest share that its box and a neighbour's have in common."""
    detection: Ints
    """Its row in the frame's `Shoots`."""

    @property
    def keypoints(self) -> Floats:
        return self.eye[:, None] + self.rays * self.range_m[..., None]

    @property
    def exists(self) -> Floats:
        """(N, 5): the network's probability that the shoot has each keypoint."""
        at_least = self.grade_probabilities[:, ::-1].cumsum(1)[:, ::-1]
        return np.column_stack([at_least[:, 0], at_least])

    def moved(self, pose: Pose) -> "Sightings":
        """Return the same sightings in the pose's parent frame."""
        rays = self.rays @ pose.rotation.T
        return replace(self, eye=pose.apply(self.eye), rays=rays, body=pose.apply(self.body))
