"""Numbered close-ups of random detections, for someone to judge by eye."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from tea_perception.core.arrays import Pixels
from tea_perception.core.grades import GRADES
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.image_files import write_rgb

_CELL_PX = 240


def draw_sample(views: Sequence[tuple[Pixels, Shoots]], folder: Path) -> None:
    """Draw up to 100, in whole sheets of 20."""
    every = [(rgb, shoots, row) for rgb, shoots in views for row in range(len(shoots))]
    cells = [_cell(*every[n]) for n in np.random.default_rng(0).permutation(len(every))[:100]]
    for number, cell in enumerate(cells):
        cv2.putText(cell, str(number), (4, _CELL_PX - 6), 0, 0.6, (255, 255, 255), 2)
    for start in range(0, len(cells) - 19, 20):
        rows = [np.hstack(cells[row : row + 5]) for row in range(start, start + 20, 5)]
        write_rgb(folder / f"detections_{start:02}.png", np.vstack(rows))


def _cell(rgb: Pixels, shoots: Shoots, row: int) -> Pixels:
    corners, grade = shoots.xyxy[row].reshape(2, 2), shoots.grade[row]
    scale = _CELL_PX / (1.5 * np.ptp(corners, axis=0).max() + 20)
    shift = _CELL_PX / 2 - scale * corners.mean(0)
    matrix = np.column_stack([scale * np.eye(2), shift])
    cell = np.asarray(cv2.warpAffine(rgb, matrix, (_CELL_PX,) * 2, flags=cv2.INTER_CUBIC), np.uint8)
    first, second = (corners * scale + shift).astype(int).tolist()
    cv2.rectangle(cell, first, second, (255, 0, 0))
    if shoots.keypoints is not None:
        for point in (shoots.keypoints.xy[row, : grade + 2] * scale + shift).astype(int).tolist():
            cv2.circle(cell, point, 2, (255, 0, 255), cv2.FILLED)
    cv2.putText(cell, GRADES[grade], (4, 20), 0, 0.7, (255, 255, 0), 2)
    return cell
