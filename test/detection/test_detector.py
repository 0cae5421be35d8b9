import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.commands import python
from support.recordings import PLAIN_ROW
from tea_perception.core.boxes import box_iou
from tea_perception.detection.shoots import Shoots
from tea_perception.detection.suppression import SAME_SHOOT_IOU, best_of_each
from tea_perception.detection.tiles import TILE_PX, detect_photograph


def test_picking_imports_neither_torch_nor_ros():
    code = f"""
import sys
from tea_perception import Pipeline, open_source
assert Pipeline(tracked=False).process(next(open_source({str(PLAIN_ROW)!r}))).picks
print(sorted({{"torch", "rclpy", "matplotlib", "embreex"}} & set(sys.modules)))
"""
    assert python(code) == "[]\n"


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (720, 1280), (481, 333)])
@pytest.mark.parametrize("level", [0, 114, 255])
def test_a_blank_image_of_any_shape_holds_nothing(detector, shape, level):
    assert len(detector(np.full((*shape, 3), level, np.uint8))) == 0


@given(st.integers(0, 999))
def test_suppression_equals_the_plain_greedy_rule(seed):
    rng = np.random.default_rng(seed)
    corner, score = rng.uniform(0, 60, (40, 2)), rng.uniform(size=40)
    xyxy, wanted = np.hstack([corner, corner + rng.uniform(10, 40, (40, 2))]), []
    for row in np.argsort(-score):
        if score[row] > 0.2 and all(box_iou(xyxy[row], xyxy[k]) <= SAME_SHOOT_IOU for k in wanted):
            wanted.append(row)
    assert best_of_each(xyxy, score, 0.2).tolist() == wanted


def test_tiles_give_each_small_object_once_wherever_the_seams_fall(detector):
    def squares(rgb, threshold=0.0, scale=0.0):
        """Sees white squares, but none in an image that is scaled down whole."""
        stats = cv2.connectedComponentsWithStats(rgb[..., 0].copy())[2][1:, :4].astype(float)
        stats = stats if max(rgb.shape) <= TILE_PX else stats[:0]
        stats[:, 2:] += stats[:, :2]
        return Shoots(stats, np.full(len(stats), 0.9), np.eye(4)[np.zeros(len(stats), int)])

    squares.info = detector.info
    rgb, starts = np.zeros((3024, 3024, 3), np.uint8), range(0, 2900, 171)
    wanted = [[x, y, x + 130, y + 90] for x in starts for y in starts]
    for x1, y1, x2, y2 in wanted:
        rgb[y1:y2, x1:x2] = 255
    assert sorted(detect_photograph(squares, rgb).xyxy.tolist()) == wanted


def test_the_model_finds_small_shoots_in_a_phone_sized_photograph(detector, row_frame):
    rgb = np.full((3024, 3024, 3), 60, np.uint8)
    rgb[800:1520, 700:1980] = row_frame.rgb
    wanted = detector(row_frame.rgb, 0.55).xyxy + np.array([700, 800, 700, 800])
    found = detect_photograph(detector, rgb).xyxy
    matches = (box_iou(wanted[:, None], found) > 0.5).sum(1)
    assert len(wanted) > 10 and np.mean(matches == 1) > 0.85
