"""The training pictures of one plant."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.labels.labelled import Label
from tea_perception.labels.marks import Marks
from tea_perception.labels.pictures import Flag, Picture
from tea_perception.labels.sites import Sites
from tea_perception.simulation.plant.clutter import grippers
from tea_perception.simulation.plant.mesh import NO_SHOOT, Mesh
from tea_perception.simulation.plant.plant import grow_stretch
from tea_perception.simulation.rendering.lens import Focus, develop
from tea_perception.simulation.rendering.shading import GAMMA, View, render
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.sensor import Sensor
from tea_perception.simulation.training.cuttings import Cuttings
from tea_perception.simulation.training.decoys import Decoys, decoys_of
from tea_perception.simulation.training.gardens import draw_variety, ends_of, harvested
from tea_perception.simulation.training.labelling import Labeller
from tea_perception.simulation.training.views import free_view, sensor_view

_STRETCH_M, _SENSOR_STRETCH_M = 0.7, 1.2
_HARVESTED_SHARE = 0.35
_MATT_SHARE = 0.8
"""Of a sensor's views, since integrators try the model in a simulator first."""
_UNDEVELOPED_SHARE, _UNDEVELOPED_IF_PLAIN = 0.25, 0.7
"""Of the matt views. A simulator has no lens and no tone curve."""
_BACKDROP_SHARE, _SENSOR_BACKDROP_SHARE = 0.9, 0.15
_SHARP_SPAN_PX = 45
"""A smaller shoot is blurred in its window, and teaches less."""
_HIDDEN_WEIGHT = 0.15
_MOST_DECOYS = 80


@dataclass(frozen=True)
class Kind:
    cultivar: str = ""
    sensor: Sensor | None = None
    """With one, the views are its own, at full size. Without, they are like photographs."""


def photograph_plant(
    seed: int, count: int, kind: Kind, cuttings: Cuttings
) -> Iterator[tuple[Picture, list[Label]]]:
    rng, sensor = np.random.default_rng(seed), kind.sensor
    variety = draw_variety(rng, kind.cultivar, bool(sensor), bool(cuttings.backdrops))
    real_leaves = cuttings.leaves if not sensor or rng.random() < _SENSOR_BACKDROP_SHARE else ()
    plant = grow_stretch(variety, _SENSOR_STRETCH_M if sensor else _STRETCH_M, rng, real_leaves)
    taken: Floats = np.empty((0, 2, 3))
    if rng.random() < _HARVESTED_SHARE:
        plant, taken = harvested(plant, rng.uniform(0.05, 0.35), rng)
    tools = grippers(int(rng.integers(1, 3)), _STRETCH_M, rng)
    sight = Sight(plant := replace(plant, mesh=Mesh.join([plant.mesh, tools])))
    label_view = Labeller(sight)
    decoys, ends = decoys_of(plant, label_view.organ, taken, rng), ends_of(plant.shoots.keypoints)
    for _ in range(count):
        camera, pose, distance_m = (
            sensor_view(sight, sensor, rng) if sensor else free_view(sight, rng)
        )
        matt = bool(sensor) and rng.random() < _MATT_SHARE
        view = render(sight, camera, pose, rng, matt)
        focus = None if sensor else Focus.near(distance_m, rng)
        plain = variety.habit.irregularity < 1
        if matt and rng.random() < (_UNDEVELOPED_IF_PLAIN if plain else _UNDEVELOPED_SHARE):
            rgb = _undeveloped(view, rng)
        else:
            rgb = _developed(view, focus, cuttings, rng)
        labels = label_view(camera, pose, view, focus, rgb)
        marks = Marks.of(list(labels.values()))
        span_px = _span_px(ends[list(labels)], camera, pose)
        weight = _sharpness(span_px) * np.maximum(marks.chance**0.5, _HIDDEN_WEIGHT)
        shoots = Sites(marks.ends_xy, span_px, np.arange(len(marks)), weight)
        shoots = shoots[camera.contains(marks.ends_xy[:, 1])]
        sites = Sites.join([shoots, _sites_on(decoys, marks, camera, pose, view, rng)])
        flags = (view.shoot != NO_SHOOT) * np.uint8(Flag.SHOOT | Flag.OUTLINED)
        yield Picture(rgb, flags, marks, sites, simulated=True), list(labels.values())


def _developed(
    view: View, focus: Focus | None, cuttings: Cuttings, rng: np.random.Generator
) -> Pixels:
    backed = rng.random() < (_BACKDROP_SHARE if focus else _SENSOR_BACKDROP_SHARE)
    height, width = view.shoot.shape
    backdrop = cuttings.backdrop((width, height), rng) if backed and cuttings.backdrops else None
    rgb = develop(view, focus or Focus(1, 1, 0), backdrop, rng)
    # A sensor meters the whole bush and the ground, and does not brighten dark shoots.
    return cv2.convertScaleAbs(rgb, alpha=1 if focus else rng.uniform(0.65, 1))


def _undeveloped(view: View, rng: np.random.Generator) -> Pixels:
    light = view.light * np.float32(rng.uniform(0.3, 0.8))
    return cv2.convertScaleAbs(cv2.pow(light.clip(0, 1), 1 / GAMMA), alpha=255)


def _span_px(ends: Floats, camera: Camera, pose: Pose) -> Floats:
    return length(ends[:, 0] - ends[:, 1]) / pose.inverse().apply(ends[:, 1])[:, 2] * camera.fx


def _sharpness(span_px: Floats) -> Floats:
    return (span_px / _SHARP_SPAN_PX).clip(max=1) ** 2


def _sites_on(
    decoys: Decoys, marks: Marks, camera: Camera, pose: Pose, view: View, rng: np.random.Generator
) -> Sites:
    anchor, ends = (pose.inverse().apply(points) for points in (decoys.anchor, decoys.ends))
    xy = camera.project(anchor)
    rows = np.flatnonzero(camera.contains(xy) & (ends[..., 2] > 0.05).all(1))
    x, y = xy[rows].astype(int).T
    rows = rows[view.depth_m[y, x] > anchor[rows, 2] - 0.008]
    span_px = _span_px(decoys.ends[rows], camera, pose)
    weight = decoys.weight[rows] * _sharpness(span_px)
    chance = (_MOST_DECOYS * weight / (weight.sum() + 1e-9)).clip(1e-9, 1)
    kept = rng.random(len(rows)) < chance
    ends_xy = camera.project(ends[rows[kept]]) + 0.5
    sites = Sites.on_decoys(ends_xy, span_px[kept], (weight / chance)[kept], marks)
    return replace(sites, weight=np.where(sites.label < 0, 1, 0.3) * sites.weight)
