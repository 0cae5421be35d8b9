import numpy as np
import pytest

from tea_perception import Camera, Pose
from tea_perception.frames.registration import register

LENS = Camera(64, 48, 50.0, 50.0, 32.0, 24.0)


@pytest.mark.parametrize("shift_px", [-10, 10])
def test_the_nearer_surface_wins_on_whichever_side_it_moves_over_the_other(shift_px):
    depth = np.full((48, 64), 1.0, np.float32)
    depth[:, 28:36] = 0.2
    baseline = Pose(np.eye(3), np.array([shift_px * 0.2 / LENS.fx, 0, 0]))
    row = register(depth, LENS, LENS, baseline)[24]
    assert np.flatnonzero(np.isclose(row, 0.2)).tolist() == [*range(28 + shift_px, 36 + shift_px)]
    assert not row[32 + shift_px // 5]
