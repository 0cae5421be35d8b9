"""Detections and picks drawn over the colour image."""

from collections.abc import Sequence

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.grades import GRADES
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.picking.picks import Result

GRADE_RGB = dict(
    zip(GRADES, [(255, 255, 255), (255, 214, 0), (0, 208, 255), (255, 110, 220)], strict=True)
)
_CUT_RGB = (255, 40, 40)
_BOX_RGB = (255, 214, 0)
_SHIFT = 4


def draw_shoots(rgb: Pixels, shoots: Shoots) -> Pixels:
    """Boxes in their grade's colour, the stem from the tip, and the lowest node in red."""
    canvas, weight = rgb.copy(), _weight(rgb)
    for row, grade in enumerate(shoots.grade):
        colour, corners = GRADE_RGB[GRADES[grade]], shoots.xyxy[row] - 0.5
        _box(canvas, corners, colour)
        if shoots.keypoints is not None:
            stem = shoots.keypoints.xy[row, : grade + 2] - 0.5
            _line(canvas, stem, colour, weight)
            _dot(canvas, stem[-1], _CUT_RGB, 3 * weight)
        _text(canvas, f"{GRADES[grade]} {shoots.score[row]:.2f}", corners[:2] - (0, 4), colour)
    return canvas


def draw_boxes(rgb: Pixels, xyxy: Floats, captions: Sequence[str]) -> Pixels:
    """The captions stand inside, since a box may cover the whole image."""
    canvas = rgb.copy()
    for corners, caption in zip(xyxy, captions, strict=True):
        _box(canvas, corners - 0.5, _BOX_RGB)
        _text(canvas, caption, corners[:2] + np.array([3, 13]) * _weight(rgb), _BOX_RGB)
    return canvas


def drawable(classes: Sequence[str]) -> list[str]:
    """The fonts at hand are Latin, so a class named in another script goes by its number."""
    return [name if name.isascii() else f"class {n}" for n, name in enumerate(classes, 1)]


def draw_picks(frame: Frame, result: Result) -> Pixels:
    """Each cut in red, with its stem in its grade's colour, and its place in the order."""
    canvas, weight = frame.rgb.copy(), _weight(frame.rgb)
    to_camera = frame.output.pose.inverse()
    for number, pick in enumerate(result.picks, 1):
        ends = np.stack([pick.position, pick.position + pick.axis * pick.length])
        cut, tip = frame.camera.project(to_camera.apply(ends))
        if frame.camera.contains(cut):
            colour = GRADE_RGB[pick.grade]
            _line(canvas, np.stack([cut, tip.clip(-1e4, 1e4)]), colour, weight)
            _dot(canvas, cut, _CUT_RGB, 3 * weight)
            _text(canvas, f"{number}: {pick.grade}", cut + 6 * weight, colour)
    return canvas


def _weight(rgb: Pixels) -> int:
    return max(round(max(rgb.shape) / 1280), 1)


def _box(canvas: Pixels, xyxy: Floats, colour: tuple[int, ...]) -> None:
    _line(canvas, xyxy[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2), colour, _weight(canvas))


def _line(canvas: Pixels, xy: Floats, colour: tuple[int, ...], weight: int) -> None:
    points = np.round(xy * 2**_SHIFT).astype(np.int32)
    cv2.polylines(canvas, [points], False, colour, weight, cv2.LINE_AA, _SHIFT)


def _dot(canvas: Pixels, xy: Floats, colour: tuple[int, ...], radius: int) -> None:
    centre = np.round(xy * 2**_SHIFT).astype(int).tolist()
    for size, fill in (radius + 1, (255, 255, 255)), (radius, colour):
        cv2.circle(canvas, centre, size << _SHIFT, fill, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def _text(canvas: Pixels, text: str, xy: Floats, colour: tuple[int, ...]) -> None:
    weight = _weight(canvas)
    for shift, fill in (weight, (0, 0, 0)), (0, colour):
        origin = (xy + shift).astype(int).tolist()
        cv2.putText(
            canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.42 * weight, fill, weight, cv2.LINE_AA
        )
