"""Detections and picks drawn over the colour image."""

from collections.abc import Sequence

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.grades import GRADES
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.picking.targets import Target
from tea_perception.result import Result

GRADE_RGB = dict(
    zip(GRADES, [(255, 255, 255), (255, 214, 0), (0, 208, 255), (255, 110, 220)], strict=True)
)
_CUT_RGB = (255, 40, 40)
_BOX_RGB = (255, 214, 0)
_APPROACH_RGB = (255, 150, 0)
_WITHHELD_RGB = (255, 190, 190)
_ARROW_M = 0.015
_FONT = cv2.FONT_HERSHEY_SIMPLEX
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
    """Each cut in red, with its stem in its grade's colour and an arrow for the tool's way in.

    Its label is its place in the order, its grade, and the number in its id. A withheld shoot that
    this frame shows has a ring, with that number and the reason.
    """
    canvas, weight = frame.rgb.copy(), _weight(frame.rgb)
    to_camera = frame.output.pose.inverse()

    def pixels(*points: Floats) -> Floats:
        return frame.camera.project(to_camera.apply(np.stack(points))).clip(-1e4, 1e4)

    for candidate in result.candidates:
        if candidate.detection is not None:
            (cut,) = pixels(candidate.position)
            centre = cut.round().astype(int).tolist()
            cv2.circle(canvas, centre, 5 * weight, _WITHHELD_RGB, weight, cv2.LINE_AA)
            _text(canvas, f"{_tag(candidate)} {candidate.reason}", cut + 8 * weight, _WITHHELD_RGB)
    for number, pick in enumerate(result.picks, 1):
        at = pick.position
        cut, tip, tool = pixels(at, at + pick.axis * pick.length, at + pick.approach * _ARROW_M)
        if frame.camera.contains(cut):
            colour = GRADE_RGB[pick.grade]
            _line(canvas, np.stack([cut, tip]), colour, weight)
            tail, head = np.round([tool, cut + (tool - cut) / 6]).astype(int).tolist()
            cv2.arrowedLine(canvas, tail, head, _APPROACH_RGB, 2 * weight, cv2.LINE_AA, 0, 0.25)
            _dot(canvas, cut, _CUT_RGB, 3 * weight)
            label = f"{number}: {pick.grade} {_tag(pick)}"
            _text(canvas, label, cut + np.array([8, -6]) * weight, colour)
    return canvas


def draw_dots(rgb: Pixels, xy: Floats, colour: tuple[int, ...]) -> Pixels:
    canvas = rgb.copy()
    for point in xy.clip(-1e4, 1e4):
        _dot(canvas, point, colour, 5 * _weight(rgb))
    return canvas


def captioned(rgb: Pixels, caption: str) -> Pixels:
    """Return the image under a strip with its caption."""
    weight = _weight(rgb)
    strip = np.full((56 * weight, *rgb.shape[1:]), 255, np.uint8)
    origin = 12 * weight, 39 * weight
    cv2.putText(strip, caption, origin, _FONT, weight, (0, 0, 0), 2 * weight, cv2.LINE_AA)
    return np.vstack([strip, rgb])


def _tag(target: Target) -> str:
    return f"#{target.id.rpartition('-')[2]}"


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
        cv2.putText(canvas, text, origin, _FONT, 0.42 * weight, fill, weight, cv2.LINE_AA)
