import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tea_perception.detection.suppression import repeats

SHOOT = np.array([[0.0, 0], [0, 36], [0, 40], [0, 70], [0, 110]])
BUD = np.array([[1.0, 1], [0, 35], [500, 0], [500, 0], [500, 0]])
SECOND_LEAF = np.array([[45.0, 30], [3, 68], [2, 71], [500, 0], [500, 0]])
BESIDE = np.array([16, 0])
CASES = {
    "its bud, alone": ([SHOOT, BUD], [3, 0], [False, True]),
    "the whole, after its bud": ([BUD, SHOOT], [0, 3], [False, True]),
    "a leaf taken for a bud": ([SHOOT, SECOND_LEAF], [2, 1], [False, True]),
    "a shoot on a node that the other lacks": ([SHOOT, SECOND_LEAF], [1, 1], [False, False]),
    "a neighbour within its box": ([SHOOT, SHOOT + BESIDE], [3, 3], [False, False]),
    "a repeat hides nothing": (
        [SHOOT, SHOOT + BESIDE / 2, SHOOT + BESIDE],
        [1, 1, 1],
        [False, True, False],
    ),
    "nothing": (np.empty((0, 5, 2)), [], []),
}


@pytest.mark.parametrize("name", CASES)
@given(st.floats(0, 6.3), st.floats(0.2, 5))
def test_one_shoot_gives_one_detection_at_any_turn_and_size(name, angle, scale):
    points, leaves, wanted = CASES[name]
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    assert repeats(np.array(points) @ turn, np.array(leaves, int)).tolist() == wanted
