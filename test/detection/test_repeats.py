import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tea_perception.detection.suppression import repeats

SHOOT = np.array([[0.0, 0], [0, 36], [0, 40], [0, 70], [0, 110]])
BUD = np.array([[1.0, 1], [0, 35], [500, 0], [500, 0], [500, 0]])
BESIDE = np.array([20, 0])
CASES = {
    "its bud, alone": ([SHOOT, BUD], [3, 0], [0.6, 0.5], [False, True]),
    "the whole, a little less sure": ([BUD, SHOOT], [0, 2], [0.6, 0.5], [True, False]),
    "the whole, far less sure": ([BUD, SHOOT], [0, 1], [0.9, 0.3], [False, True]),
    "a neighbour within its box": ([SHOOT, SHOOT + BESIDE], [3, 3], [0.6, 0.5], [False, False]),
    "a neighbour that leans on its tip": (
        [SHOOT, SHOOT + SHOOT[:, ::-1] * (0.7, 0)],
        [1, 1],
        [0.6, 0.5],
        [False, False],
    ),
    "a repeat hides nothing": (
        [SHOOT + BESIDE, SHOOT, SHOOT + BESIDE / 2],
        [1, 1, 1],
        [0.4, 0.6, 0.5],
        [False, False, True],
    ),
    "nothing": (np.empty((0, 5, 2)), [], [], []),
}


@pytest.mark.parametrize("name", CASES)
@given(st.floats(0, 6.3), st.floats(0.2, 5))
def test_one_shoot_gives_one_detection_at_any_turn_and_size(name, angle, scale):
    points, leaves, score, wanted = map(np.array, CASES[name])
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    assert repeats(points @ turn, leaves.astype(int), score).tolist() == wanted.tolist()
