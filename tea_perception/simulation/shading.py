"""Quick pictures of a plant for training: Embree finds the surfaces, and this lights them."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.arrays import Floats, Ints, Pixels, unit
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.sight import MISS, Sight

_GAMMA = 2.2
_LINEAR = ((np.arange(256) / 255) ** _GAMMA).astype(np.float32)


@dataclass(frozen=True)
class View:
    rgb: Pixels
    depth_m: Floats
    shoot: Ints
    """Which shoot each pixel shows."""


def render(sight: Sight, camera: Camera, pose: Pose, rng: np.random.Generator) -> View:
    """Light the plant by sky and sun, with a gloss and exposure that differ from call to call."""
    plant, shape = sight.plant, (camera.height, camera.width)
    x = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
    y = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)
    right, down, ahead = pose.rotation.T.astype(np.float32)
    rays = ((y[:, None] * down + ahead)[:, None] + x[:, None] * right).reshape(-1, 3)
    hits = sight.cast(pose.translation, rays)
    sky = hits.face == MISS
    depth = np.where(sky, np.float32(0), hits.reach)

    attributes = np.column_stack([plant.mesh.normals, plant.mesh.uv]).astype(np.float32)
    corners = attributes.take(plant.mesh.faces.take(hits.face, 0), 0)
    weights = np.column_stack([1 - hits.barycentric @ np.ones(2, np.float32), hits.barycentric])
    surface = np.einsum("nk,nkc->nc", weights, corners)
    u, v = (
        surface[:, 3:].T * np.array([[plant.atlas.shape[1]], [len(plant.atlas)]], "f4") - 0.5
    ).copy()
    albedo = cv2.remap(plant.atlas, u.reshape(shape), v.reshape(shape), cv2.INTER_LINEAR)

    rays /= np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]
    normal = surface[:, :3]
    facing = np.einsum("ij,ij->i", normal, rays)
    flip = -np.sign(facing) / np.sqrt(np.einsum("ij,ij->i", normal, normal) + 1e-9)
    facing *= flip
    sun = unit(plant.variety.sun_direction + rng.normal(0, 0.3, 3) * (1, 1, 0)).astype(np.float32)
    to_sun, up = normal @ sun * flip, normal[:, 2] * flip
    lit = _sunlit(sight, pose, rays, depth, sun, camera, rng) * np.float32(plant.variety.sun)

    # Thin leaves let some light through from behind.
    direct = np.maximum(to_sun, -rng.choice([0, 0.2, 0.5]).item() * to_sun) * lit
    diffuse = 0.6 + 0.15 * up + rng.uniform(0, 1.1) * up.clip(min=0) + 1.6 * direct
    mirrored_sun = (rays @ sun - 2 * facing * to_sun).clip(0.3, 1)
    mirrored_sky = (rays[:, 2] - 2 * facing * up).clip(0, 1)
    gloss = rng.uniform(0, 0.3) * lit * mirrored_sun ** (3 / plant.variety.roughness**2)
    sheen = rng.uniform(0, 0.5) * mirrored_sky**3 * (0.5 + (1 + facing) ** 2)
    linear = cv2.LUT(albedo, _LINEAR).reshape(-1, 3)
    shine = gloss + sheen * np.minimum(linear[:, 1], 0.15)
    colour = linear * diffuse[:, None] + shine[:, None] * np.array([0.9, 0.95, 1.15], "f4")
    colour *= np.float32(rng.uniform(0.06, 0.15) / np.median(colour[::97, 1][~sky[::97]])) ** 0.7
    colour[sky] = rng.uniform(0.6, 1, 3).round(1) * 0.3 + 0.6
    rgb = cv2.convertScaleAbs(cv2.pow(colour.reshape(*shape, 3), 1 / _GAMMA), alpha=255)
    return View(rgb, depth.reshape(shape), sight.shoot_of_face[hits.face].reshape(shape))


def _sunlit(
    sight: Sight,
    pose: Pose,
    rays: Floats,
    depth: Floats,
    sun: Floats,
    camera: Camera,
    rng: np.random.Generator,
) -> Floats:
    """Return each pixel's share of the sun. Shadows are soft, so every third pixel will do."""
    shape = (camera.height, camera.width)
    coarse = rays.reshape(*shape, 3)[1::3, 1::3]
    reach = depth.reshape(shape)[1::3, 1::3] / (coarse @ pose.rotation[:, 2])
    points = pose.translation + coarse * reach[..., None] + 0.002 * sun
    clear = sight.cast(points.reshape(-1, 3), sun).face == MISS
    soft = cv2.GaussianBlur(
        clear.reshape(reach.shape).astype(np.float32), (0, 0), rng.uniform(0.5, 2)
    )
    lit = cv2.resize(soft, shape[::-1]).ravel()
    if rng.random() < 0.2:
        # A bush in shade, with flecks of sun that the camera cannot hold.
        flecks = cv2.resize(rng.normal(size=(7, 12)), shape[::-1], interpolation=cv2.INTER_CUBIC)
        return lit * ((flecks.ravel() - 1.2) * 100).clip(0, 25).astype(np.float32)
    return 1 - (1 - lit) * np.float32(rng.choice([0.3, 0.8, 1.0]))
