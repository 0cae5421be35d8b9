"""Scenes of known geometry, whose images carry their own exact detections.

The projection here is written out by hand, so that it can check the package's.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception import Camera, Frame, Pipeline, Placement, Pose, Settings
from tea_perception.detection.shoots import Keypoints, Mask, Shoots
from tea_perception.models.calibration import UNFITTED
from tea_perception.shoot_model import ShootModel

CAMERA = Camera(640, 360, 460.0, 455.0, 322.0, 178.0)
OPTICAL = "camera_color_optical_frame"
CANOPY_M = 0.5
PERIOD_NS = 100_000_000
START_NS = 100 * 10**9
EXACT = replace(
    UNFITTED, floor_mm=0.3, depth=0.2, inflation=1.0, leaves={"shown": 1.0, "best_shown": 1.0}
)
"""The calibration of a detector that has no habits to correct."""
_FIELDS = 4 + 1 + 10 + 5


@dataclass(frozen=True)
class Shoot:
    node: tuple
    """The lowest node, in `world`."""
    leaves: int = 1
    axis: tuple = (0.0, 0.0, 1.0)
    internode: float = 0.01
    detected: bool = True

    @property
    def keypoints(self):
        heights = (self.leaves + 1 - np.arange(5)) * self.internode
        return np.add(self.node, np.outer(heights, self.axis))

    @property
    def cut(self):
        return np.subtract(self.node, np.multiply(0.005, self.axis))


THREE = (
    Shoot((-0.07, 0.0, 0.0), 0),
    Shoot((0.0, 0.02, -0.01), 1, (0.6, 0.0, 0.8)),
    Shoot((0.08, -0.01, 0.0), 2),
)


def camera_pose(x=0.0):
    """0.3 m from the origin, looking along +y and 35° down."""
    rotation = Rotation.from_euler("x", -125, degrees=True).as_matrix()
    return Pose(rotation, np.array([x, 0, 0]) - 0.3 * rotation[:, 2])


def orbit(degrees):
    """The same, from so far round the origin."""
    return (
        Pose(Rotation.from_euler("z", degrees, degrees=True).as_matrix(), np.zeros(3))
        @ camera_pose()
    )


def view(shoots=THREE, index=0, x=0.0, *, placed=True, camera=CAMERA, pose=None):
    """Return frame number `index`. Each shoot is a flat band 8 mm wide before a flat canopy."""
    pose = pose or camera_pose(x)
    rgb = np.zeros((camera.height, camera.width, 3), np.uint8)
    depth = np.full(rgb.shape[:2], CANOPY_M, np.float32)
    rows = []
    for shoot in shoots:
        points = (shoot.keypoints - pose.translation) @ pose.rotation
        xy = points[:, :2] / points[:, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy) + 0.5
        ends = xy[[0, shoot.leaves + 1]]
        body = round(float(points[[0, shoot.leaves + 1], 2].mean()), 3)
        width = round(0.008 * camera.fx / body)
        if np.abs(ends).max() < 1e4:
            cv2.line(depth, *ends.astype(int).tolist(), body, width)
            cv2.line(rgb, *ends.astype(int).tolist(), (0, 255, 0), width)
        if shoot.detected and camera.contains(ends).all():
            box = [*ends.min(0) - width / 2, *ends.max(0) + width / 2]
            rows += [*box, shoot.leaves, *xy.ravel(), *(points[:, 2] - body) / body * camera.fx]
    payload = np.array([len(rows), *rows], float).view(np.uint8)
    rgb.ravel()[: len(payload)] = payload
    target = Placement("world", pose) if placed else None
    return Frame(rgb, depth, camera, START_NS + index * PERIOD_NS, OPTICAL, target)


def blind(frame):
    return replace(frame, depth_m=np.zeros_like(frame.depth_m))


def exact(rgb, _threshold=0.0):
    """Read back the detections that `view` wrote into the image's first rows."""
    data = np.ascontiguousarray(rgb).tobytes()
    rows = np.frombuffer(data, float, int(np.frombuffer(data, float, 1)[0]), 8).reshape(-1, _FIELDS)
    ones = np.ones((len(rows), 5))
    return Shoots(
        rows[:, :4],
        np.full(len(rows), 0.9),
        np.eye(4)[rows[:, 4].astype(int)],
        Keypoints(rows[:, 5:15].reshape(-1, 5, 2), rows[:, 15:], ones, 0.5 * ones),
        Mask(rgb[..., 1].astype(float) - 128, 1.0),
    )


def pipeline(tracked=True, detect=exact, **settings):
    settings = Settings(**{"target_frame": "world"} | settings)
    return Pipeline(settings, tracked=tracked, model=ShootModel(detect, None, EXACT))


def settled(pipe, shoots=THREE, first=0):
    """Show a still scene until its picks are confirmed, and return the last result."""
    return [pipe.process(view(shoots, first + index)) for index in range(3)][-1]


def by_x(picks):
    return sorted(picks, key=lambda pick: pick.position[0])


def assert_cuts(positions, shoots=THREE, within=0.001):
    found = np.reshape(sorted(map(tuple, positions)), (-1, 3))
    wanted = np.reshape(sorted(tuple(shoot.cut) for shoot in shoots), (-1, 3))
    assert found.shape == wanted.shape
    assert np.all(np.linalg.norm(found - wanted, axis=1) < within), np.abs(found - wanted).max()
