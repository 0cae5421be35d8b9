import numpy as np
import pytest

from support.scenes import THREE, Shoot, by_x, pipeline, settled, view
from tea_perception import Pose
from tea_perception.picking.spent import SpentStems, Stems
from tea_perception.tracking import shoot_map


def test_stubs_and_given_up_shoots_stay_withheld_when_the_map_has_run_over(monkeypatch):
    monkeypatch.setattr(shoot_map, "MAX_TRACKS", 6)
    pipe = pipeline(max_attempts=1)
    picked, failed, left = by_x(settled(pipe).picks)
    pipe.picked(picked.id)
    pipe.failed(failed.id)
    for stop in range(1, 5):
        shoots = [Shoot(tuple(np.add(s.node, (50 * stop, 0, 0)))) for s in THREE]
        results = [pipe.process(view(shoots, 20 * stop + n, 50 * stop)) for n in range(3)]
        assert len(results[-1].picks) == 3
        for pick in results[-1].picks:
            pipe.picked(pick.id)

    result = settled(pipe, first=100)
    (again,) = result.picks
    assert again.id != left.id and again.position == pytest.approx(left.position, abs=0.001)
    assert result.withheld == {"stub": 1, "given_up": 1}
    assert result.counts.given_up.total() == 1


def test_spent_stems_move_with_a_slip():
    spent, cut = SpentStems(), np.array([[3.0, 0, 0]])
    spent.add(Stems.of(cut, cut, np.array([True])))
    assert not len(spent.near(np.zeros(3), 1.0))
    spent.move(Pose(np.eye(3), np.array([-2.5, 0, 0])))
    assert spent.near(np.zeros(3), 1.0).cut.tolist() == [[0.5, 0, 0]]
