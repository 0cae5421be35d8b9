from dataclasses import replace

import numpy as np
import pytest

from support.scenes import CANOPY_M, THREE, Shoot, by_x, pipeline, settled, view

WHOLE = Shoot((0, 0, 0), 2)


def reported(shoots=(WHOLE,), **settings):
    """Return a pipeline whose leftmost pick has just been reported as picked, and its id."""
    pipe = pipeline(**settings)
    own = by_x(settled(pipe, shoots).picks)[0].id
    pipe.picked(own)
    return pipe, own


def reasons(result):
    return {candidate.id: candidate.reason for candidate in result.candidates}


def test_a_shoot_that_still_stands_returns_as_a_failed_attempt_until_it_is_given_up():
    pipe, own = reported(max_attempts=2, retry_delay=1.0)
    assert reasons(settled(pipe, [WHOLE], first=20)) == {own: "deferred"}
    assert [pick.id for pick in pipe.process(view([WHOLE], 40)).picks] == [own]
    pipe.picked(own)
    result = settled(pipe, [WHOLE], first=60)
    assert reasons(result) == {own: "given_up"}
    assert result.next_view is None
    assert vars(result.counts) == {
        "harvested": {},
        "unchecked": {},
        "missed": {"1-2": 2},
        "given_up": {"1-2": 1},
    }


def test_a_miss_is_looked_at_from_a_new_side_before_the_next_attempt():
    pipe, _ = reported()
    eye = settled(pipe, [WHOLE], first=20).next_view.translation
    assert np.linalg.norm(eye - view().target.pose.translation) > 0.08


def test_images_from_just_after_the_report_may_predate_the_cut_and_prove_nothing():
    pipe, own = reported()
    assert reasons(settled(pipe, [WHOLE], first=3)) == {own: "unchecked"}
    assert settled(pipe, [], first=20).counts.harvested == {"1-2": 1}
    assert not pipe.counts.missed


@pytest.mark.parametrize("depth_m", [0.0, 0.2], ids=["unknown depth", "a leaf in front"])
def test_a_cut_counts_as_harvested_only_where_depth_shows_air(depth_m):
    pipe, own = reported()
    frame = view([], 20)
    frame.depth_m[:, 250:400] = depth_m
    result = pipe.process(frame)
    assert (result.counts.unchecked, reasons(result)) == ({"1-2": 1}, {own: "unchecked"})
    result = pipe.process(view([], 21))
    assert (result.counts.harvested, result.candidates) == ({"1-2": 1}, ())


def test_a_shoot_that_depth_missed_is_offered_again_when_it_turns_up():
    pipe, own = reported(retry_delay=0.0)
    assert settled(pipe, [], first=20).counts.harvested
    result = settled(pipe, [WHOLE], first=30)
    assert [pick.id for pick in result.picks] == [own]
    assert not result.counts.harvested


def test_a_shoot_uncovered_behind_the_cut_is_no_miss_but_a_pick_of_its_own():
    pipe, own = reported()
    behind = replace(WHOLE, node=tuple(0.03 * view().target.pose.rotation[:, 2] + (0, 0, 0.002)))
    result = settled(pipe, [behind], first=20)
    assert len(result.picks) == 1 and result.picks[0].id != own
    assert not result.counts.missed


@pytest.mark.parametrize(("internode", "missed"), [(0.008, {}), (0.02, {"1-1": 1})])
def test_what_stands_3_mm_aside_is_the_same_bud_only_if_that_is_large(internode, missed):
    shoot = Shoot((0, 0, 0), 1, internode=internode)
    pipe, _ = reported([shoot])
    assert settled(pipe, [replace(shoot, node=(0.003, 0, 0))], first=20).counts.missed == missed


def test_what_is_found_lower_on_a_cut_stem_is_never_offered():
    pipe, _ = reported()
    result = settled(pipe, [Shoot((0.001, 0, -0.027), 0, internode=0.008)], first=20)
    assert (result.picks, result.withheld) == ((), {"stub": 1})


def test_a_list_holds_no_cut_on_the_stem_of_another_of_its_picks():
    pipe, lower = pipeline(), Shoot((0.001, 0, -0.027), 0, internode=0.008)
    (first,) = settled(pipe, [WHOLE]).picks
    result = settled(pipe, [WHOLE, lower], first=3)
    assert ([pick.id for pick in result.picks], result.withheld) == ([first.id], {"doubled": 1})


def test_the_next_view_goes_back_to_a_cut_that_has_not_been_checked():
    pipe, _ = reported(THREE)
    for index in range(20, 23):
        result = pipe.process(view([], index, x=0.6))
    pose = result.next_view
    local = pose.inverse().apply(THREE[0].cut)
    assert view().camera.contains(view().camera.project(local))


def test_a_halt_that_faces_away_does_not_rule_out_turning_back_to_the_cut():
    pipe, _ = reported()
    pose = view().target.pose
    away = replace(pose, rotation=np.diag([-1.0, -1, 1]) @ pose.rotation)
    result = [pipe.process(view([], index, pose=away)) for index in range(20, 23)][-1]
    assert np.linalg.norm(result.next_view.translation - pose.translation) < 0.01


def test_a_removed_shoot_leaves_the_list_at_once_though_depth_has_holes():
    pipe = pipeline()
    settled(pipe)
    frame = view(THREE[1:], 3)
    holes = np.random.default_rng(0).random(frame.depth_m.shape) < 0.35
    frame.depth_m[holes & (frame.depth_m == CANOPY_M)] = 0
    result = pipe.process(frame)
    assert (len(result.picks), result.withheld, result.candidates) == (2, {"gone": 1}, ())


def test_counts_outlast_their_tracks_but_not_a_reset(monkeypatch):
    pipe, _ = reported()
    settled(pipe, [], first=20)
    monkeypatch.setattr("tea_perception.tracking.shoot_map.MAX_TRACKS", 1)
    assert settled(pipe, THREE[::2], first=30).counts.harvested == {"1-2": 1}
    pipe.reset()
    assert not pipe.counts.harvested


def test_copies_of_a_report_spend_one_attempt():
    pipe = pipeline(retry_delay=1.0)
    (pick,) = settled(pipe, [WHOLE]).picks
    for index in range(3, 7):
        pipe.failed(pick.id)
        pipe.process(view([WHOLE], index))
    assert pipe.counts.missed == {"1-2": 1}
    assert [each.id for each in pipe.process(view([WHOLE], 20)).picks] == [pick.id]


def test_a_late_report_does_not_undo_what_the_camera_has_seen():
    gone, own = reported()
    settled(gone, [], first=20)
    gone.failed(own)
    assert (gone.counts.harvested, gone.counts.missed) == ({"1-2": 1}, {})

    standing, own = reported()
    settled(standing, [WHOLE], first=20)
    standing.picked(own)
    assert (standing.counts.unchecked, standing.counts.missed) == ({}, {"1-2": 1})


def test_a_tool_may_say_that_it_missed_after_all():
    pipe, own = reported()
    pipe.failed(own)
    assert (pipe.counts.unchecked, pipe.counts.missed) == ({}, {"1-2": 1})


@pytest.mark.parametrize(("aside_m", "most"), [(0.003, 3), (0.05, 1)], ids=["a find", "none"])
def test_an_unsettled_cut_draws_further_views_only_for_a_find_in_its_place(aside_m, most):
    shoot = Shoot((0, 0, 0), 1, internode=0.008)
    pipe, own = reported([shoot], reach_max=(0.02, 1, 1), camera_radius=0.0)
    pose, looks = view().target.pose, 0
    while pose and looks < 10:
        for index in range(3):
            frame = view([replace(shoot, node=(aside_m, 0, 0))], 20 + 10 * looks + index, pose=pose)
            frame.depth_m[120:220, 280:370] = 0
            result = pipe.process(frame)
        pose, looks = result.next_view, looks + 1
    assert reasons(result)[own] == "unchecked"
    assert min(2, most) <= looks <= most
