"""Bags of a camera over bumpy, speckled ground, from a robot whose set-up has known errors.

Rays and transforms are written out by hand, so that they can check the package's.
"""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from support.scenes import OPTICAL, START_NS
from tea_perception import Camera, Frame, Pose
from tea_perception.simulation.motions import setup_poses
from tea_perception.simulation.plant.canopy import ROW_HEIGHT_M
from tea_perception.sources.bag_writer import recorded_messages, write_messages
from tea_perception.streams.encoding import transforms

CAMERA = Camera(240, 160, 220.0, 218.0, 121.0, 78.0, (-0.1, 0.0, 0.0, 0.0, 0.0))
_SPECKLES = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(600, 600)), (0, 0), 2.5)
_TEXTURE = (128 + 40 * _SPECKLES / _SPECKLES.std()).clip(0, 255).astype(np.uint8)


def rigid(translation=(0, 0, 0), degrees=(0, 0, 0)):
    """Return a 4×4 matrix, for a rotation vector."""
    return matrix(Pose(Rotation.from_rotvec(np.radians(degrees)).as_matrix(), translation))


def matrix(pose):
    return np.vstack([np.column_stack([pose.rotation, pose.translation]), (0, 0, 0, 1)])


MOUNT = rigid((0.05, -0.02, 0.08), (10, 40, -20))
COLOUR_IN_LINK = rigid((0, 0.015, 0))
OPTICAL_IN_COLOUR = rigid(degrees=np.multiply((-1, 1, -1), 120 / 3**0.5))


def turning(seconds):
    return [matrix(pose) for pose in setup_poses(np.clip(seconds, 0, None), 0.25)]


def straight(seconds):
    return [rigid((0.08 * s - 0.1, -0.2, ROW_HEIGHT_M + 0.25), (-140, 0, 0)) for s in seconds]


def oblique(seconds):
    """Forwards, looking 50° down: along no one axis of the camera."""
    return [rigid((0, 0.08 * s - 0.3, ROW_HEIGHT_M + 0.25), (-140, 0, 0)) for s in seconds]


def photograph(optical):
    """Return RGB and depth."""
    row, column = np.mgrid[: CAMERA.height, : CAMERA.width]
    xy = bent = np.array([(column - CAMERA.cx) / CAMERA.fx, (row - CAMERA.cy) / CAMERA.fy])
    for _ in range(5):
        xy = bent / (1 + CAMERA.distortion[0] * np.sum(xy**2, 0))
    rays = np.einsum("ij,jhw->ihw", optical[:3, :3], [*xy, np.ones_like(row)]).astype(np.float32)
    origin, height = optical[:3, 3].astype(np.float32), np.float32(ROW_HEIGHT_M)
    for _ in range(6):
        depth = (height - origin[2]) / np.minimum(rays[2], -0.01)
        x, y = origin[:2, None, None] + rays[:2] * depth
        height = np.float32(ROW_HEIGHT_M) + 0.01 * np.sin(20 * x) * np.sin(15 * y)
    grey = cv2.remap(_TEXTURE, 700 * x, 700 * y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.dstack([grey] * 3), np.where(depth < 0.5, depth, 0)


def images(motion, count):
    """Return views 0.2 s apart."""
    return [photograph(optical) for optical in motion(0.2 * np.arange(count))]


def write(path, motion, views, error=None, late_s=0.0, scale=1.0, noise_m=0.0, tf=True):
    """`error` is the true optical frame in the one that tf gives. tf is as realsense-ros has it."""
    on_flange = MOUNT @ COLOUR_IN_LINK @ OPTICAL_IN_COLOUR @ (rigid() if error is None else error)
    seconds, rng = np.arange(-0.3, 0.2 * len(views) + 0.2, 0.04), np.random.default_rng(1)
    links = [
        ("/tf_static", -1, "flange", "camera_link", MOUNT),
        ("/tf_static", -1, "camera_link", "camera_color_frame", COLOUR_IN_LINK),
        ("/tf_static", -1, "camera_color_frame", OPTICAL, OPTICAL_IN_COLOUR),
    ]
    for s, optical in zip(seconds, motion(seconds), strict=True):
        flange = rigid(noise_m * rng.normal(size=3)) @ optical @ np.linalg.inv(on_flange)
        links.append(("/tf", s, "world", "flange", flange))
    records = []
    for topic, s, parent, child, m in links if tf else []:
        ns = START_NS + round(s * 1e9)
        records.append((topic, ns, transforms(ns, parent, child, Pose(m[:3, :3], m[:3, 3]))))
    for index, (rgb, depth) in enumerate(views):
        ns = START_NS + round((0.2 * index + late_s) * 1e9)
        frame = Frame(rgb, depth * scale, CAMERA, ns, OPTICAL)
        records += [(topic, ns, m) for topic, m in recorded_messages(frame, float_depth=True)]
    write_messages(path, sorted(records, key=lambda record: record[1]))
    return path
