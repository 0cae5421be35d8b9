"""A stand-in for the network on simulated rows: the truth, with a network's kind of errors.

As in `scenes`, each image carries its own detections, so that they also reach another process.
"""

import pickle

import numpy as np

from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.models.calibration import Calibration
from tea_perception.shoot_model import ShootModel
from tea_perception.simulation.harvest.embree_camera import EmbreeCamera

CELL_PX = 4
LEAST_BUD_PX, MOST_SHOOTS = 16, 32
CALIBRATION = Calibration(
    across=0.4,
    along=0.7,
    behind=1.8,
    depth=0.5,
    inflation=0.9,
    repetition=0.6,
    floor_mm=1.2,
    leaves={"shown": 1.3},
    chance={"bias": -4.4, "geometry": 0.8, "exists": 2.6, "internode": -0.7, "parallax": 3.5}
    | {"score": 2.0, "found_score": -1.8, "span": 2.0, "depth": 2.0},
)
"""Rounded from a fit to its harvests of two other rows."""


class OracleCamera(EmbreeCamera):
    def __init__(self, bush, camera, seed=0):
        super().__init__(bush, camera, seed)
        self.bush, self.camera, self.rng = bush, camera, np.random.default_rng(seed)
        mesh = bush.plant.mesh
        self.flush = np.zeros(len(bush.plant.shoots), int)
        self.flush[mesh.shoot[mesh.shoot >= 0]] = bush.flush[bush.organ[mesh.shoot >= 0]]

    def photograph(self, pose, sway):
        rgb, depth = super().photograph(pose, sway)
        payload = np.frombuffer(pickle.dumps(self.shoots(pose, sway, depth)), np.uint8)
        rgb.ravel()[: len(payload)] = payload
        return rgb, depth

    def shoots(self, pose, sway, depth):
        camera, truth, sight = self.camera, self.bush.plant.shoots, self.sight(sway)
        cells = camera.pixel_grid()[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX]
        rays = camera.rays(cells).reshape(-1, 3) @ pose.rotation.T
        owner = sight.shoot_of_face[sight.cast(pose.translation, rays).face]
        owner = owner.reshape(cells.shape[:2])
        depth = depth[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX]

        world = truth.keypoints + sway[truth.sway, None]
        for node in range(2, 5):
            absent = np.isnan(world[:, node, 0])
            world[absent, node] = world[absent, node - 1] - 0.01 * truth.axis[absent]
        points = pose.inverse().apply(world)
        xy = camera.project(points) + 0.5
        bud_px = np.linalg.norm(xy[:, 0] - xy[:, 1], axis=1)
        middles = world[:, :2].mean(1) - pose.translation
        shows = sight.shoot_of_face[sight.cast(pose.translation, middles).face]
        found = (shows == np.arange(len(truth))) & (bud_px > LEAST_BUD_PX)
        found &= camera.contains(xy).all(1) & ~np.isin(self.flush, self.bush.stubs)
        found &= np.bincount(owner[owner >= 0], minlength=len(truth)) > 3
        rows = np.flatnonzero(found)
        rows = rows[np.argsort(-bud_px[rows])[:MOST_SHOOTS]]

        boxes, body = np.zeros((len(rows), 4)), np.zeros((len(rows), 1))
        for n, row in enumerate(rows):
            own = cells[owner == row]
            boxes[n], body[n] = [*own.min(0) - 2, *own.max(0) + 2], np.median(depth[owner == row])
        spread = np.full((len(rows), 5), 2.0)
        behind = (points[rows, :, 2] - body) / body * camera.fx + self.rng.normal(0, spread)
        noisy = xy[rows] + self.rng.normal(0, spread[..., None], (len(rows), 5, 2))
        grades = 0.02 + 0.92 * np.eye(4)[truth.grade[rows]]
        return Shoots(
            boxes,
            (bud_px[rows] / 50).clip(0.3, 0.9),
            grades,
            Keypoints(noisy, behind, np.ones_like(spread), spread),
            Mask(np.where(owner >= 0, 1, -1).astype(np.int8), 1 / CELL_PX),
        )


def told(rgb, _threshold=0.0):
    """Read back the detections that an `OracleCamera` wrote into the image's first rows."""
    return pickle.loads(np.ascontiguousarray(rgb).tobytes())


ORACLE = ShootModel(told, None, CALIBRATION)
