from dataclasses import replace

import numpy as np
import pytest

from support.scenes import THREE, Shoot, orbit, pipeline, settled, view
from tea_perception import InputError


def test_the_pose_follows_a_swaying_shoot_in_every_frame_while_the_list_has_its_rest():
    pipe, rest = pipeline(sway_speed=0.03, servo_delay=0.03, search_period=0.5), Shoot((0, 0, 0), 1)
    pipe.focus([pipe.process(view([rest], 5 * n)) for n in range(3)][-1].picks[0].id)
    for index in range(1, 14):
        swayed = replace(rest, node=0.008 * np.sin(0.4 * index) * np.array([0.6, 0.8, 0]))
        focus = pipe.process(view([swayed], 10 + index)).focus
        assert focus.seen
        np.testing.assert_allclose(focus.target.position, swayed.cut, atol=0.002)
        np.testing.assert_allclose(focus.target.nodes, swayed.keypoints[:3], atol=0.002)
    hidden = [pipe.process(view([replace(rest, detected=False)], 24 + n)) for n in range(5)][-1]
    assert not hidden.focus.seen
    np.testing.assert_allclose(hidden.focus.target.position, rest.cut, atol=0.004)
    assert hidden.focus.target.covariance[0, 0] > focus.target.covariance[0, 0] + 0.005**2


@pytest.mark.parametrize(("focused", "reason"), [(True, "uncertain"), (False, "given_up")])
def test_an_approach_spends_no_looks_of_the_shoot_or_its_neighbours(focused, reason):
    pipe = pipeline(min_good_cut=1.0, max_looks=2, view_distance=0.3)
    first = settled(pipe).candidates[0]
    pipe.focus(first.id if focused else "")
    for halt in 1, 2:
        for n in range(3):
            result = pipe.process(view(THREE, 10 * halt + n, pose=orbit(35 * halt)))
    assert [each.reason for each in result.candidates] == [reason] * 3
    if focused:
        local = result.focus.view.inverse().apply(first.position)
        assert view().camera.contains(view().camera.project(local))


def test_a_report_or_an_unknown_id_ends_the_focus():
    pipe = pipeline()
    first, second, _ = settled(pipe).picks
    pipe.focus(first.id)
    assert pipe.process(view(index=3)).focus.target.id == first.id
    pipe.failed(first.id)
    assert pipe.process(view(index=4)).focus is None
    pipe.focus(second.id)
    with pytest.raises(InputError, match="no shoot has the id 'other'"):
        pipe.focus("other")
    assert pipe.process(view(index=5)).focus is None


def test_the_obstacles_leave_out_the_focused_shoot_or_else_the_first_pick():
    pipe = pipeline()

    def cleared(index):
        result = pipe.process(frame := view(index=index))
        points = pipe.obstacles(frame, result)
        gaps = {p.id: np.linalg.norm(points - p.nodes[1], axis=1).min() for p in result.picks}
        assert all(gap < 0.006 or gap > 0.015 for gap in gaps.values())
        return [own for own, gap in gaps.items() if gap > 0.015]

    picks = settled(pipe).picks
    assert cleared(3) == [picks[0].id]
    pipe.focus(picks[2].id)
    assert cleared(4) == [picks[2].id]
