"""Quick pictures of a plant for training: Embree finds the surfaces, and this lights them."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, unit
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.plant import texture
from tea_perception.simulation.rendering.sight import MISS, Sight

GAMMA = 2.2
FAR_M = 5.0

_TRANSLUCENCY, _GLOSS = np.zeros((2, texture.SURFACES), np.float32)
_TRANSLUCENCY[texture.TENDER], _GLOSS[texture.TENDER] = 0.55, 0.75
_TRANSLUCENCY[texture.MATURE], _GLOSS[texture.MATURE] = 0.15, 1.0
_TRANSLUCENCY[texture.BUD], _GLOSS[texture.BUD] = 0.35, 0.3
_TRANSLUCENCY[texture.STEM], _GLOSS[texture.STEM] = 0.25, 0.4
_TRANSLUCENCY[texture.WEED], _GLOSS[[texture.WEED, texture.GREEN_WOOD, texture.TOOL]] = 0.6, 0.5


@dataclass(frozen=True)
class View:
    """What reaches the lens, a value a pixel."""

    light: Floats
    """Linear RGB, on no particular scale."""
    depth_m: Floats
    shoot: Ints
    """Which shoot it shows."""
    beyond: Bools
    """Where it shows sky, soil or the heart of the bush."""


@dataclass(frozen=True)
class _Spots:
    """The surface at each pixel. Vectors are (3, H, W), which NumPy works on fastest."""

    ray: Floats
    normal: Floats
    """With the relief, and turned towards the camera."""
    albedo: Floats
    surface: Ints
    underside: Bools
    sky: Floats
    """The share of the sky that it sees."""


def render(
    sight: Sight, camera: Camera, pose: Pose, rng: np.random.Generator, matt: bool = False
) -> View:
    """Light the plant by a sky and a sun that differ from call to call.

    A `matt` plant is smooth and opaque, in flat light, much as a simulator shows it.
    """
    shape = (camera.height, camera.width)
    x = ((np.arange(camera.width) - camera.cx) / camera.fx).astype(np.float32)
    y = ((np.arange(camera.height) - camera.cy) / camera.fy).astype(np.float32)
    right, down, ahead = pose.rotation.T.astype(np.float32)
    rays = (y[:, None] * down + ahead)[:, None] + x[:, None] * right
    hits = sight.cast(pose.translation, rays.reshape(-1, 3))
    face = hits.face.reshape(shape)
    depth = np.where(face == MISS, np.float32(FAR_M), hits.reach.reshape(shape))
    spots = _spots(sight, face, hits.barycentric, rays, depth, rng, matt)

    azimuth, elevation = rng.uniform(0, 2 * np.pi), rng.uniform(0.45, 1.4)
    sun = unit(np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]))
    if rng.random() < 0.4:
        # Photographers and wrist lamps light a shoot from the camera's side.
        sun = unit(sun - rng.uniform(0.3, 1.2) * ahead)
    points = pose.translation + rays[::2, ::2] * depth[::2, ::2, None]
    shine = _scattered if matt else _reflected
    light = shine(spots, sun.astype(np.float32), _sunlight(sight, points, sun, shape, rng), rng)
    light[face == MISS] = rng.uniform(0.2, 2) * np.array([0.85, 0.95, 1.1])
    beyond = (face == MISS) | (spots.surface >= texture.SOIL)
    return View(light, depth, sight.shoot_of_face[face], beyond)


def _spots(
    sight: Sight,
    face: Ints,
    barycentric: Floats,
    rays: Floats,
    depth: Floats,
    rng: np.random.Generator,
    matt: bool,
) -> _Spots:
    mesh, surfaces = sight.plant.mesh, sight.plant.surfaces
    second, third = barycentric.T.reshape(2, *face.shape)
    corners = [mesh.faces[:, corner].take(face) for corner in range(3)]
    columns = sight.vertex_columns
    values = columns.take(corners[0], 1) * (1 - second - third)
    values += columns.take(corners[1], 1) * second + columns.take(corners[2], 1) * third
    normal, tangent, (u, v) = values[:3], values[3:6], values[6:].clip(0, 0.9999)

    shade = np.floor(v * len(texture.SHADES))
    texel = u * surfaces.rgb.shape[1] - 0.5, (v * len(texture.SHADES) - shade) * len(surfaces.rgb)
    relief = surfaces.relief * np.float32(0 if matt else rng.uniform(0.07, 0.26))
    slopes = [cv2.Sobel(relief, -1, dx, 1 - dx) for dx in (1, 0)]
    across, along = (cv2.remap(slope, *texel, cv2.INTER_LINEAR) for slope in slopes)
    albedo = cv2.remap(cv2.pow(surfaces.rgb, GAMMA), *texel, cv2.INTER_LINEAR)

    ray = _unit(np.ascontiguousarray(rays.transpose(2, 0, 1)))
    underside = _dot(normal, ray) > 0
    normal = _unit(normal - across * np.cross(tangent, normal, axis=0) - along * tangent)
    normal *= np.where(underside, np.float32(-1), np.float32(1))

    surface, rgb = (u * texture.SURFACES).astype(int), np.array(cv2.split(albedo), np.float32)
    if matt:
        painted = (texture.SHADES**GAMMA).astype(np.float32).take(shade.astype(int))
        return _Spots(ray, normal, rgb, surface, underside, painted)

    # What lies behind its surroundings sees less sky.
    near = np.minimum(depth, np.median(depth[::8, ::8]) + 0.15)
    hollow = ((near - cv2.blur(near, (41, 41))) / np.float32(0.04)).clip(-0.3, 1.5)
    sky = (texture.SHADES ** rng.uniform(1, 2.8)).astype(np.float32).take(shade.astype(int))
    sky *= np.exp(hollow * np.float32(-rng.uniform(0.1, 0.7)))
    # So does a leaf just behind a bud, which is often all that parts the two.
    crease = ((near - cv2.erode(near, np.ones((5, 5)))) / np.float32(0.004)).clip(0, 1)
    sky *= 1 - np.float32(rng.uniform(0.1, 0.5)) * cv2.blur(crease, (3, 3)) * (crease > 0.3)
    return _Spots(ray, normal, rgb, surface, underside, sky)


def _sunlight(
    sight: Sight, points: Floats, sun: Floats, shape: tuple[int, ...], rng: np.random.Generator
) -> Floats:
    """Return the sun's strength at each pixel, where the sky's is 1. `points` are coarser."""
    weather = rng.choice(["overcast", "hazy", "clear", "flecks"], p=[0.15, 0.2, 0.6, 0.05])
    if weather == "overcast":
        return np.full(shape, rng.uniform(0, 0.5), np.float32)
    clear = sight.cast(points.reshape(-1, 3) + 0.0012 * sun, sun).face == MISS
    softness_px = rng.uniform(1, 4) if weather == "hazy" else rng.uniform(0.4, 1)
    lit = cv2.GaussianBlur(clear.reshape(points.shape[:2]).astype("f4"), (0, 0), softness_px)
    lit = cv2.resize(lit, shape[::-1])
    if weather == "flecks":
        # A bush in shade, with patches of sun that the camera cannot hold.
        patches = cv2.resize(rng.normal(size=(7, 12)), shape[::-1], interpolation=cv2.INTER_CUBIC)
        return lit * ((patches - 1.1) * 100).clip(0, 25).astype(np.float32)
    strength = rng.uniform(0.7, 2) if weather == "hazy" else rng.uniform(2, 7)
    # A leaf passes some of the sun on to those under it.
    return (lit + np.float32(rng.uniform(0.01, 0.12))) * np.float32(strength)


def _reflected(spots: _Spots, sun: Floats, sunlight: Floats, rng: np.random.Generator) -> Floats:
    """Return (H, W, 3): light off the blade, through it, and mirrored in its wax."""
    normal, ray = spots.normal, spots.ray
    to_sun, facing, up = np.tensordot(sun, normal, 1), -_dot(normal, ray), normal[2]
    sunlight = sunlight * spots.sky**0.3
    sun_rgb = np.array([1.04, 1, rng.uniform(0.8, 1)], np.float32)[:, None, None]
    sky_rgb = (np.array([0.88, 1, 1.22]) ** rng.uniform(0, 1.3)).astype("f4")[:, None, None]
    # Under a clear sky the shadows are nearly black.
    sky_rgb *= np.float32(rng.uniform(0.3, 1))

    # Undersides are paler, and matt.
    albedo = spots.albedo + spots.underside * np.float32(rng.uniform(0, 0.04))
    gloss = _GLOSS.take(spots.surface) * (1 - np.float32(0.7) * spots.underside)
    front = sun_rgb * (sunlight * (to_sun + 0.15).clip(0)) + sky_rgb * (
        spots.sky * (0.65 + 0.35 * up)
    )
    behind = sunlight * (0.15 - to_sun).clip(0) + spots.sky * (0.4 - 0.3 * up)
    behind *= _TRANSLUCENCY.take(spots.surface) * np.float32(rng.uniform(0.4, 1.3))
    # Light that has come through a blade is more strongly coloured.
    tint = albedo / (albedo.max(0) + np.float32(1e-4))
    light = albedo * (front + behind * tint)

    sharpness = np.exp(rng.uniform(np.log(12), np.log(140)))
    halfway = _dot(normal, _unit(sun[:, None, None] - ray)).clip(0.6, 1)
    glint = sunlight * (to_sun > 0) * halfway ** np.float32(sharpness)
    glint *= np.float32(rng.uniform(0.1, 1) * 0.011 * sharpness)
    mirrored_up = (ray[2] + 2 * facing * up + 0.15).clip(0, 1)
    fresnel = 0.04 + 0.5 * (1 - facing.clip(0, 1)) ** 4
    sheen = spots.sky * mirrored_up * fresnel * np.float32(rng.uniform(0.2, 3.2))
    light += gloss * (sun_rgb * glint + sky_rgb * sheen)
    return np.asarray(cv2.merge(list(light)))


def _scattered(spots: _Spots, sun: Floats, sunlight: Floats, rng: np.random.Generator) -> Floats:
    """Return (H, W, 3) for a matt plant."""
    direct = np.minimum(sunlight, rng.uniform(0.3, 2)) * np.tensordot(sun, spots.normal, 1).clip(0)
    strength = spots.sky * (1 + rng.uniform(0.3, 1.3) * spots.normal[2].clip(0) + direct)
    return np.asarray(cv2.merge(list((spots.albedo * strength).astype(np.float32))))


def _dot(a: Floats, b: Floats) -> Floats:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(_dot(vectors, vectors) + np.float32(1e-12))
