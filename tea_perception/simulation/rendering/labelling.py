"""The exact labels of a rendered picture."""

import cv2
import numpy as np
from scipy import ndimage

from tea_perception.core.arrays import Bools, Floats, Pixels, length, unit
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.labels.labelled import Label
from tea_perception.simulation.rendering.lens import Focus
from tea_perception.simulation.rendering.shading import View
from tea_perception.simulation.rendering.sight import Sight

_SMALLEST_LABEL_PX = 12
_LEAST_SHARE = 0.15
"""A shoot that shows less, and nothing of its bud, is background."""
_LEAST_SIGNAL = 480
"""A bud's contrast in levels times its length in pixels. By eye, a fainter one is a guess."""
_AMPLE_PX = 28
"""More length than this makes up for no contrast."""
_MOST_BLUR = 0.04
"""In lengths of the bud."""
_ALONG_BUD = np.linspace(0.25, 0.85, 7)[:, None]


def label_view(
    sight: Sight, camera: Camera, pose: Pose, view: View, focus: Focus, rgb: Pixels
) -> tuple[Label, ...]:
    """Label the shoots that show. One whose bud cannot be made out gets a share of 0."""
    shoots = sight.plant.shoots
    share, visible = sight.visible_share(camera, pose), sight.visible_keypoints(camera, pose)
    points = pose.inverse().apply(shoots.keypoints)
    pixels = camera.project(points) + 0.5
    bud_px = length(points[:, 0] - points[:, 1]) / points[:, 0, 2] * camera.fx
    clear = legible(rgb, pixels[:, 0], pixels[:, 1], bud_px)
    clear &= np.abs(focus.defocus(points[:, 0, 2])) * focus.most_px < _MOST_BLUR * bud_px
    labels = []
    for index, window in enumerate(ndimage.find_objects(view.shoot + 1)):
        if window is None or (own := view.shoot[window] == index).sum() < _SMALLEST_LABEL_PX:
            continue
        if share[index] < _LEAST_SHARE and not visible[index, :3].any():
            continue
        rows, columns = window
        body_m = np.median(view.depth_m[window][own])
        behind_px = (points[index, :, 2] - body_m) / body_m * camera.fx
        keypoints = np.column_stack([pixels[index], behind_px, visible[index]])
        keypoints[shoots.grade[index] + 2 :] = np.nan
        contours, _ = cv2.findContours(
            own.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        corner = (columns.start + 0.5, rows.start + 0.5)
        contours = [cv2.approxPolyDP(contour, 0.6, True) for contour in contours]
        polygons = tuple(contour[:, 0] + corner for contour in contours if len(contour) > 2)
        xyxy = np.array([columns.start, rows.start, columns.stop, rows.stop], float)
        shown = share[index] * clear[index]
        labels.append(Label(int(shoots.grade[index]), xyxy, polygons, keypoints, shown))
    return tuple(labels)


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
