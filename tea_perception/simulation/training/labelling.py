"""The exact labels of a rendered picture."""

import cv2
import numpy as np
from scipy import ndimage

from tea_perception.core.arrays import Bools, Floats, Pixels, length, unit
from tea_perception.core.grades import GRADES
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.labels.labelled import Label
from tea_perception.simulation.harvest.bush import Bush
from tea_perception.simulation.plant import texture
from tea_perception.simulation.plant.mesh import NO_SHOOT
from tea_perception.simulation.rendering.lens import Focus
from tea_perception.simulation.rendering.shading import View
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.training.gardens import is_of

_SMALLEST_LABEL_PX = 12
_PROBES = 16
"""Rays to each bud and leaf."""
_SHOWN_LEAF, _SHOWN_BUD = 0.25, 0.4
"""The share of a leaf from which it is counted, and of a bud from which it is plain to see."""
_UNSURE = 0.25
"""The chance of a shoot whose nodes show, but whose bud is hidden or cannot be made out."""
_LEAST_SIGNAL = 300
"""A bud's contrast in levels times its length in pixels. By eye, a fainter one is a guess."""
_AMPLE_PX = 28
"""More length than this makes up for no contrast."""
_MOST_BLUR = 0.045
"""In lengths of the bud."""
_ALONG_BUD = np.linspace(0.25, 0.85, 7)[:, None]


class Labeller:
    """Labels views of one plant."""

    def __init__(self, sight: Sight) -> None:
        self._sight, mesh = sight, sight.plant.mesh
        self.organ = Bush(sight.plant).organ
        """Of each vertex."""
        self._organ_of_face = np.append(self.organ[mesh.faces[:, 0]], -1)
        organs, first, count = np.unique(
            self._organ_of_face[:-1], return_index=True, return_counts=True
        )
        vertex = mesh.faces[first, 0]
        shoot, is_leaf = mesh.shoot[vertex], is_of(mesh, texture.TENDER)[vertex]
        is_bud = is_of(mesh, texture.BUD)[vertex]
        rows = np.flatnonzero((shoot != NO_SHOOT) & (is_leaf | is_bud))
        # The mesh holds a shoot's bud before its leaves, and those from the top down.
        rows = rows[np.argsort(shoot[rows], kind="stable")]
        self._organs, self._shoot = organs[rows], shoot[rows]
        self._rank = np.arange(len(rows)) - np.searchsorted(self._shoot, self._shoot)
        faces = first[rows, None] + count[rows, None] * np.linspace(0.08, 0.9, _PROBES)
        self._probes = mesh.vertices[mesh.faces[faces.astype(int)]].mean(2)

    def __call__(
        self, camera: Camera, pose: Pose, view: View, focus: Focus | None, rgb: Pixels
    ) -> dict[int, Label]:
        """Label each shoot whose bud's base is in the picture or which shows, by its number.

        A grade counts the leaves that show, but hidden nodes keep their points. With a `focus`,
        it is a photograph, in which a bud may be too faint or blurred to count.
        """
        sight, shoots = self._sight, self._sight.plant.shoots
        share, visible = sight.visible_share(camera, pose), sight.visible_keypoints(camera, pose)
        points = pose.inverse().apply(shoots.keypoints)
        pixels, shown = camera.project(points) + 0.5, self._shown(camera, pose)
        leaves = (visible[:, 2:] | (shown[:, 1:] >= _SHOWN_LEAF)) * np.arange(1, len(GRADES))
        chance = np.maximum(
            (shown[:, 0] / _SHOWN_BUD).clip(max=1), _UNSURE * visible[:, 1:3].any(1)
        )
        if focus:
            bud_px = length(points[:, 0] - points[:, 1]) / points[:, 0, 2] * camera.fx
            clear = legible(rgb, pixels[:, 0], pixels[:, 1], bud_px)
            clear &= np.abs(focus.defocus(points[:, 0, 2])) * focus.most_px < _MOST_BLUR * bud_px
            chance = np.where(clear, chance, np.minimum(chance, _UNSURE))
        windows = ndimage.find_objects(view.shoot + 1, len(shoots))
        before = (np.nan_to_num(points[..., 2], nan=1) > 0.03).all(1)
        framed, labels = camera.contains(pixels[:, 1] - 0.5), {}
        for row in np.flatnonzero(before & (framed | (share > 0))).tolist():
            keypoints = np.column_stack(
                [pixels[row], np.full(len(pixels[row]), np.nan), visible[row]]
            )
            keypoints[shoots.grade[row] + 2 :] = np.nan
            window, grade = windows[row], int(leaves[row].max())
            if window and (own := view.shoot[window] == row).sum() >= _SMALLEST_LABEL_PX:
                body_m = np.median(view.depth_m[window][own])
                keypoints[:, 2] = (points[row, :, 2] - body_m) / body_m * camera.fx
                rows, columns = window
                xyxy = np.array([columns.start, rows.start, columns.stop, rows.stop], float)
                outline, part = _outline(own, xyxy[:2]), max(share[row], 0.01)
                labels[row] = Label(grade, xyxy, outline, keypoints, part, chance=chance[row])
            elif framed[row]:
                xyxy = np.concatenate([np.nanmin(pixels[row], 0), np.nanmax(pixels[row], 0)])
                labels[row] = Label(grade, xyxy, (), keypoints, 0.0, chance=0.0, boxed=False)
        return labels

    def _shown(self, camera: Camera, pose: Pose) -> Floats:
        """Return (shoots, 4): the share of each bud and leaf that is in the picture, unhidden."""
        rays = self._probes - pose.translation
        seen = camera.contains(camera.project(rays @ pose.rotation))
        hit = self._organ_of_face[self._sight.cast(pose.translation, rays[seen]).face]
        seen[seen] = hit == np.broadcast_to(self._organs[:, None], seen.shape)[seen]
        shown = np.zeros((len(self._sight.plant.shoots), len(GRADES)))
        shown[self._shoot, self._rank] = seen.mean(1)
        return shown


def _outline(own: Bools, corner_xy: Floats) -> tuple[Floats, ...]:
    contours, _ = cv2.findContours(own.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    contours = [cv2.approxPolyDP(contour, 0.6, True) for contour in contours]
    return tuple(contour[:, 0] + corner_xy + 0.5 for contour in contours if len(contour) > 2)


def legible(rgb: Pixels, tip_xy: Floats, base_xy: Floats, bud_px: Floats) -> Bools:
    """Return which buds stand out from what is beside them, despite shade and glare.

    Teaching the others as shoots would teach guessing, and they are many.
    """
    aside = unit(tip_xy - base_xy)[:, ::-1] * (1, -1) * (0.11 * bud_px + 1)[:, None]
    middle = base_xy[:, None] + _ALONG_BUD * (tip_xy - base_xy)[:, None]
    xy = np.nan_to_num([middle + side * aside[:, None] for side in (0, -1, 1)])
    x, y = np.moveaxis(xy.clip(0, np.subtract(rgb.shape[1::-1], 1)).astype(int), -1, 0)
    colour = rgb[y, x].astype(float)
    contrast = np.sort(np.abs(colour[1:] - colour[0]).max(-1), 0)
    typical = np.median(0.65 * contrast[0] + 0.35 * contrast[1], 1)
    return typical * np.minimum(bud_px, _AMPLE_PX) >= _LEAST_SIGNAL
