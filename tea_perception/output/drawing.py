"""Detections and picks drawn over the colour image."""

from collections import Counter
from collections.abc import Mapping, Sequence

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
_BLACK = (0, 0, 0)
Mark = tuple[tuple[int, ...], int]
"""A colour, and one of OpenCV's markers."""
_MARKS: dict[str, Mark] = {
    "uncertain: shoot": ((255, 190, 190), cv2.MARKER_TRIANGLE_DOWN),
    "uncertain: leaves": ((255, 190, 190), cv2.MARKER_DIAMOND),
    "uncertain: place": ((255, 190, 190), cv2.MARKER_CROSS),
    "obstructed": ((255, 150, 0), cv2.MARKER_SQUARE),
    "settling": ((170, 220, 255), cv2.MARKER_DIAMOND),
    "unconfirmed": ((170, 220, 255), cv2.MARKER_CROSS),
    "unread": ((170, 220, 255), cv2.MARKER_TRIANGLE_UP),
    "out_of_reach": ((190, 190, 190), cv2.MARKER_SQUARE),
    "given_up": ((255, 70, 70), cv2.MARKER_TILTED_CROSS),
}
_OTHER_MARK: Mark = ((190, 190, 190), cv2.MARKER_TILTED_CROSS)
_ARROW_M = 0.015
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.42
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
        draw_text(canvas, f"{GRADES[grade]} {shoots.score[row]:.2f}", corners[:2] - (0, 4), colour)
    return canvas


def draw_boxes(rgb: Pixels, xyxy: Floats, captions: Sequence[str]) -> Pixels:
    """The captions stand inside, since a box may cover the whole image."""
    canvas = rgb.copy()
    for corners, caption in zip(xyxy, captions, strict=True):
        _box(canvas, corners - 0.5, _BOX_RGB)
        draw_text(canvas, caption, corners[:2] + np.array([3, 13]) * _weight(rgb), _BOX_RGB)
    return canvas


def drawable(classes: Sequence[str]) -> list[str]:
    """The fonts at hand are Latin, so a class named in another script goes by its number."""
    return [name if name.isascii() else f"class {n}" for n, name in enumerate(classes, 1)]


def draw_picks(frame: Frame, result: Result) -> Pixels:
    """Each cut in red, with its nodes in its grade's colour and an arrow for the tool's way in.

    Its label is its place in the order, its grade, its score and the number in its id. A withheld
    shoot that this frame shows has a small mark, which the legend explains.
    """
    canvas, weight = frame.rgb.copy(), _weight(frame.rgb)
    to_camera = frame.output.pose.inverse()

    def pixels(*points: Floats) -> Floats:
        return frame.camera.project(to_camera.apply(np.stack(points))).clip(-1e4, 1e4)

    withheld = Counter[tuple[str, Mark]]()
    for candidate in result.candidates:
        if candidate.detection is not None:
            name = ": ".join(filter(None, [candidate.reason, candidate.doubt]))
            mark = _MARKS.get(name, _OTHER_MARK)
            draw_mark(canvas, pixels(candidate.position)[0], *mark)
            withheld[name, mark] += 1
    labels = []
    for number, pick in enumerate(result.picks, 1):
        at = pick.position
        cut, tool, *nodes = pixels(at, at + pick.approach * _ARROW_M, *pick.nodes)
        if frame.camera.contains(cut):
            colour, taken = GRADE_RGB[pick.grade], nodes[: GRADES.index(pick.grade) + 2]
            for fill, width in (_BLACK, 5), (colour, 3):
                _line(canvas, np.stack([*taken, cut]), fill, width * weight)
            for node in nodes:
                _dot(canvas, node, colour, 3 * weight)
            tail, head = np.round([tool, cut + (tool - cut) / 6]).astype(int).tolist()
            cv2.arrowedLine(canvas, tail, head, _APPROACH_RGB, 2 * weight, cv2.LINE_AA, 0, 0.25)
            _dot(canvas, cut, _CUT_RGB, 6 * weight)
            label = f"{number}: {pick.grade} {pick.score:.0%} {_tag(pick)} {pick.arm}".strip()
            labels.append((label, cut + np.array([11, -6]) * weight, colour))
    for label, place, colour in reversed(labels):
        draw_text(canvas, label, place, colour, 1.25, backed=True)
    draw_legend(canvas, {f"{name} ({n})": mark for (name, mark), n in sorted(withheld.items())})
    return canvas


def draw_mark(canvas: Pixels, xy: Floats, colour: tuple[int, ...], shape: int) -> None:
    centre, weight = xy.round().astype(int).tolist(), _weight(canvas)
    for fill, width in (_BLACK, 3), (colour, 1):
        cv2.drawMarker(canvas, centre, fill, shape, 9 * weight, width * weight, cv2.LINE_AA)


def draw_legend(canvas: Pixels, marks: Mapping[str, Mark]) -> None:
    """Explain the marks along the lower edge, in as many lines as they need."""
    weight = _weight(canvas)
    x, y = 0, len(canvas) - 7 * weight
    for name, mark in marks.items():
        width = cv2.getTextSize(name, _FONT, _FONT_SCALE * weight, weight)[0][0] + 34 * weight
        if x and x + width > canvas.shape[1]:
            x, y = 0, y - 22 * weight
        canvas[max(y - 15 * weight, 0) : max(y + 7 * weight, 0), x : x + width] //= 5
        draw_mark(canvas, np.array([x + 12 * weight, y - 4 * weight]), *mark)
        draw_text(canvas, name, np.array([x + 24 * weight, y]), (255, 255, 255))
        x += width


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


def draw_text(
    canvas: Pixels,
    text: str,
    xy: Floats,
    colour: tuple[int, ...],
    size: float = 1.0,
    *,
    backed: bool = False,
) -> None:
    weight = _weight(canvas)
    scale = _FONT_SCALE * size * weight
    if backed:
        (width, height), below = cv2.getTextSize(text, _FONT, scale, weight)
        corners = (xy + np.array([[-2, -height - 2], [width + 2, below]])).astype(int).tolist()
        cv2.rectangle(canvas, corners[0], corners[1], _BLACK, cv2.FILLED)
    for shift, fill in (weight, _BLACK), (0, colour):
        origin = (xy + shift).astype(int).tolist()
        cv2.putText(canvas, text, origin, _FONT, scale, fill, weight, cv2.LINE_AA)
