"""What a camera can see of a plant, by Embree's ray casting."""

from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from tea_perception.core.arrays import Bools, Floats, Ints
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.plant.mesh import NO_SHOOT
from tea_perception.simulation.plant.plant import Plant

MISS = -1


@dataclass(frozen=True)
class Hits:
    """The first thing that each of N rays meets."""

    face: Ints
    reach: Floats
    """In lengths of the ray's direction."""
    barycentric: Floats
    """(N, 2) weights of the face's second and third vertices."""


class Sight:
    def __init__(self, plant: Plant) -> None:
        self.plant, mesh = plant, plant.mesh
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32))
        self.vertex_columns = np.vstack([mesh.normals.T, mesh.tangents.T, mesh.uv.T]).astype("f4")
        """(8, vertices): what shading blends across a face."""
        # One more entry, so that a miss indexes "no shoot".
        self.shoot_of_face = np.append(mesh.shoot[mesh.faces[:, 0]], NO_SHOOT)
        faces = np.flatnonzero(self.shoot_of_face != NO_SHOOT)
        a, b, c = np.moveaxis(mesh.vertices[mesh.faces[faces]], 1, 0)
        self._owner, self._centre = self.shoot_of_face[faces], (a + b + c) / 3
        self._area = np.cross(b - a, c - a)

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        rays = (
            np.ascontiguousarray(v, np.float32) for v in np.broadcast_arrays(origins, directions)
        )
        hits = self._scene.run(*rays, output=True)
        return Hits(hits["primID"], hits["tfar"], np.column_stack([hits["u"], hits["v"]]))

    def visible_share(self, camera: Camera, pose: Pose) -> Floats:
        """Return the part of each shoot's projected area that is in the image and not hidden."""
        rays = self._centre - pose.translation
        area = np.abs(np.einsum("ij,ij->i", self._area, rays))
        seen = camera.contains(camera.project(rays @ pose.rotation))
        first = self.shoot_of_face[self.cast(pose.translation, rays[seen]).face]
        seen[seen] = first == self._owner[seen]
        return np.bincount(self._owner, area * seen) / np.bincount(self._owner, area)

    def length_px(self, camera: Camera, pose: Pose) -> Floats:
        """Return the long side of the box round each shoot's part in the image, hidden or not."""
        mesh, count = self.plant.mesh, len(self.plant.shoots.grade)
        own = mesh.shoot != NO_SHOOT
        pixels = camera.project(pose.inverse().apply(mesh.vertices[own]))
        inside = camera.contains(pixels)
        low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
        np.minimum.at(low, mesh.shoot[own][inside], pixels[inside])
        np.maximum.at(high, mesh.shoot[own][inside], pixels[inside])
        return (high - low).max(1).clip(min=0)

    def visible_keypoints(self, camera: Camera, pose: Pose) -> Bools:
        """Return (N, 5): true where no more than a leaf's stalk is in front of a keypoint."""
        shoots = self.plant.shoots
        rays = np.nan_to_num(shoots.keypoints - pose.translation, nan=1.0)
        reach = self.cast(pose.translation, rays.reshape(-1, 3)).reach.reshape(rays.shape[:2])
        in_front_m = (1 - reach.astype(float)) * np.linalg.norm(rays, axis=2)
        clear = in_front_m < 4 * shoots.stem_radius[:, None]
        exists = np.isfinite(shoots.keypoints[..., 0])
        return exists & clear & camera.contains(camera.project(rays @ pose.rotation))
