import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.scenes import THREE, Shoot, blind, pipeline, settled, view

ONE = [Shoot((0, 0, 0), 2)]


def states(pipe, shoots, first, count=3, **options):
    return [pipe.process(view(shoots, first + n, **options)).state for n in range(count)]


@pytest.mark.parametrize("frame", ["world", ""])
def test_nothing_is_done_before_the_camera_has_looked(frame):
    placed = {"placed": bool(frame)}
    assert states(pipeline(target_frame=frame), [], 0, **placed) == ["wait", "wait", "done"]
    assert states(pipeline(target_frame=frame), ONE, 0, **placed) == ["wait", "wait", "pick"]


def test_the_work_is_not_done_while_a_cut_is_unchecked_or_a_miss_is_deferred():
    pipe = pipeline(max_looks=1)
    pipe.picked(settled(pipe, ONE).picks[0].id)
    assert states(pipe, ONE, 3) == ["wait"] * 3
    assert states(pipe, [], 20, x=0.6)[-1] == "look"
    assert "done" not in states(pipe, ONE, 30, 10)
    (again,) = settled(pipe, ONE, 100).picks
    pipe.picked(again.id)
    assert states(pipe, [], 120) == ["wait", "wait", "done"]


def test_a_camera_that_shows_nothing_does_not_say_done():
    pipe = pipeline()
    assert [pipe.process(blind(view([], n))).state for n in range(4)][-1] == "fault"


def test_a_fault_is_the_state():
    pipe, giants = (
        pipeline(),
        [Shoot((x, 0, -0.05), 0, internode=0.06) for x in np.arange(-3, 3) / 30],
    )
    assert settled(pipe, giants).state == "fault"


@pytest.mark.parametrize("refused", [0, 2])
def test_the_set_up_turns_come_as_views_before_the_first_pick(refused):
    pipe, home = pipeline(setup_turns=True), view().target.pose
    pose, turns = home, []
    for index in range(80):
        result = pipe.process(view(THREE, index, pose=pose))
        if result.picks:
            break
        if result.state == "look" and len(turns) < refused:
            turns.append(result.next_view)
            pipe.skip_view()
        elif result.state == "look":
            turns.append(pose := result.next_view)
        else:
            assert result.state == "wait"
    assert len(result.picks) == 3
    degrees = [Rotation.from_matrix(home.rotation.T @ t.rotation).as_rotvec(True) for t in turns]
    table = [
        (0, 0, 30),
        (0, 22, 0),
        (-16, 0, -15),
        (0, -22, 0),
        (0, 0, -30),
        (16, 0, 15),
        (0, 0, 0),
    ]
    np.testing.assert_allclose(degrees, table, atol=1e-6)
    np.testing.assert_allclose([turn.translation for turn in turns], [home.translation] * 7)


def test_detections_carry_the_ids_of_their_picks_and_candidates():
    result = settled(pipeline(reach_max=(0.05, 1, 1)))
    targets = sorted((*result.picks, *result.candidates), key=lambda each: each.detection)
    assert len(targets) == 3 and list(result.shoot_ids) == [each.id for each in targets]
