"""A ledger's cuts along the row: counts by grade for each stretch, and a map."""

import csv
import io
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.grades import GRADES
from tea_perception.cycle.reports import GIVEN_UP, HARVESTED, MISSED, UNCHECKED, CutReport
from tea_perception.output.drawing import GRADE_RGB, draw_legend, draw_mark, draw_text

COLUMNS = ("from_m", "to_m", *GRADES, "cut", UNCHECKED, MISSED, GIVEN_UP)
_CUT = HARVESTED, UNCHECKED
_WIDTH_PX, _MOST_HEIGHT_PX, _BORDER_PX, _TICKS = 1280, 900, 70, 10
_LEFT_RGB, _GRID_RGB, _TEXT_RGB = (255, 70, 70), (75, 75, 75), (220, 220, 220)


def table(reports: Sequence[CutReport], step_m: float) -> str:
    """Return CSV, with a line for each stretch that has a report.

    The stretches lie along the frame's x or y, whichever the cuts spread further along.
    """
    counts: dict[int, Counter[str]] = {}
    for report, along_m in zip(reports, _level(reports)[0][:, 0], strict=True):
        own = counts.setdefault(int(along_m // step_m), Counter())
        own.update([report.outcome, *([report.grade, "cut"] if report.outcome in _CUT else [])])
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(COLUMNS)
    for at, own in sorted(counts.items()):
        ends = (f"{(at + end) * step_m:.10g}" for end in (0, 1))
        writer.writerow([*ends, *(own[name] for name in COLUMNS[2:])])
    return text.getvalue()


def draw_map(reports: Sequence[CutReport], frame_id: str) -> Pixels:
    """Return the cuts from above, to scale, with the row across the picture."""
    level, axis = _level(reports)
    level = level * (1, 1 if axis == "x" else -1)
    low, high = (level.min(0), level.max(0)) if len(level) else np.zeros((2, 2))
    low, high = low - 0.05, high + 0.05
    px_per_m = min(np.array([_WIDTH_PX - 2 * _BORDER_PX, _MOST_HEIGHT_PX]) / (high - low))
    bottom = round(_BORDER_PX + px_per_m * (high - low)[1])
    canvas = np.full((bottom + _BORDER_PX, _WIDTH_PX, 3), 35, np.uint8)
    tick_m = 10 ** np.ceil(np.log10((high - low)[0] / (2 * _TICKS)))
    for number in range(int(np.ceil(low[0] / tick_m)), int(high[0] // tick_m) + 1):
        x = round(_BORDER_PX + px_per_m * (number * tick_m - low[0]))
        cv2.line(canvas, (x, _BORDER_PX), (x, bottom), _GRID_RGB)
        draw_text(canvas, f"{number * tick_m:.8g}", np.array([x - 10, bottom + 18]), _TEXT_RGB)
    marks = {grade: (GRADE_RGB[grade], cv2.MARKER_DIAMOND) for grade in GRADES}
    marks["left standing"] = _LEFT_RGB, cv2.MARKER_TILTED_CROSS
    names = [report.grade if report.outcome in _CUT else "left standing" for report in reports]
    for name, (x, y) in zip(names, px_per_m * (level - low), strict=True):
        draw_mark(canvas, np.array([_BORDER_PX + x, bottom - y]), *marks[name])
    draw_legend(canvas, {f"{name}: {names.count(name)}": mark for name, mark in marks.items()})
    caption = f"Cuts from above; {axis} in {frame_id}, m"
    draw_text(canvas, caption, np.array([_BORDER_PX, _BORDER_PX // 2]), _TEXT_RGB, 1.5)
    return canvas


def _level(reports: Sequence[CutReport]) -> tuple[Floats, str]:
    """Return (N, 2) places along and across the row, and the axis along which it lies."""
    xy = np.reshape([report.position[:2] for report in reports], (-1, 2))
    along_y = len(xy) and np.ptp(xy[:, 1]) > np.ptp(xy[:, 0])
    return (xy[:, ::-1], "y") if along_y else (xy, "x")
