from dataclasses import replace

import numpy as np
import pytest

from support.scenes import THREE, Shoot, assert_cuts, blind, by_x, pipeline, settled, view
from tea_perception import InputError
from tea_perception.tracking import shoot_map


def ids(result):
    return [pick.id for pick in by_x(result.picks)]


def test_a_shoot_is_confirmed_before_it_is_published():
    pipe = pipeline()
    results = [pipe.process(view(index=index)) for index in range(3)]
    assert [len(result.picks) for result in results] == [0, 0, 3]
    assert results[0].withheld == {"unconfirmed": 3}


@pytest.mark.parametrize("placed", [True, False])
def test_neighbours_fifteen_millimetres_apart_keep_their_ids_while_the_camera_moves(placed):
    row = [Shoot((x, 0, 0)) for x in (-0.06, 0, 0.015, 0.07)]
    pipe = pipeline(target_frame="world" if placed else "")
    frames = [view(row, index, 0.01 * index - 0.05, placed=placed) for index in range(10)]
    results = [pipe.process(frame) for frame in frames]
    assert len(ids(results[2])) == 4
    assert all(ids(result) == ids(results[2]) for result in results[2:])
    pose = view(x=0.04).target.pose
    cuts = np.array([pick.position for pick in results[-1].picks])
    assert_cuts(cuts if placed else pose.apply(cuts), row)


def test_noise_averages_away_but_the_stated_bias_does_not():
    rng, errors, single = np.random.default_rng(0), [], []
    for _ in range(5):
        pipe = pipeline(pose_noise=0.002, depth_bias=0.02)
        for index in range(60):
            frame = view(THREE[:1], index)
            single.append(rng.normal(0, 0.002, 3))
            pose = frame.target.pose
            pose = replace(pose, translation=pose.translation + single[-1])
            result = pipe.process(replace(frame, target=replace(frame.target, pose=pose)))
        (pick,) = result.picks
        errors.append(pick.position - THREE[0].cut)
        assert np.linalg.eigvalsh(pick.covariance)[-1] ** 0.5 > 0.3 * 0.02 / 3**0.5
    # A shoot keeps ten readings, so at best a third is left.
    assert np.std(errors) < 0.5 * np.std(single)


def test_without_a_target_frame_a_position_comes_from_the_current_frame_alone():
    pipe = pipeline(target_frame="")
    for index in range(4):
        pipe.process(view(index=index, placed=False))
    moved = [replace(THREE[0], node=(-0.068, 0, 0)), replace(THREE[1], detected=False), THREE[2]]
    picks = pipe.process(view(moved, 4, placed=False)).picks
    assert_cuts(view().target.pose.apply(np.array([p.position for p in picks])), moved[::2], 1e-4)


def test_one_wrong_grade_is_outvoted():
    pipe = pipeline()
    before = settled(pipe, THREE[2:])
    miscounted = Shoot((0.08, -0.01, 0.01), 1)
    pipe.process(view([miscounted], 3))
    after = pipe.process(view(THREE[2:], 4))
    assert [(pick.id, pick.seen) for pick in after.picks] == [(ids(before)[0], "1-2")]


WHOLE, ITS_BUD = Shoot((0, 0, 0), 2), Shoot((0.002, 0, 0.02), 0)


@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize("shoots", [(WHOLE, ITS_BUD), (ITS_BUD, WHOLE)])
def test_a_shoot_found_again_as_a_bud_gives_one_pick(shoots, tracked):
    result = settled(pipeline(tracked), shoots)
    assert [pick.grade for pick in result.picks] == ["1-2"]
    assert result.withheld == {"doubled": 1}


@pytest.mark.parametrize("answer", ["picked", "failed"])
@pytest.mark.parametrize("first", [WHOLE, ITS_BUD])
def test_a_planners_answer_holds_for_the_shoots_double(answer, first):
    pipe = pipeline()
    (own,) = ids(settled(pipe, [first]))
    pipe.process(view([WHOLE, ITS_BUD], 3))
    getattr(pipe, answer)(own)
    assert not settled(pipe, [WHOLE, ITS_BUD], first=4).picks


def test_an_unseen_pick_keeps_its_last_stamp_then_expires_and_returns_with_its_id():
    pipe, hidden = pipeline(), [replace(shoot, detected=False) for shoot in THREE]
    before = settled(pipe)
    soon = pipe.process(view(hidden, 3))
    assert ids(soon) == ids(before)
    assert {pick.seen_ns for pick in soon.picks} == {before.stamp_ns}
    assert not pipe.process(view(hidden, 20)).picks
    assert ids(pipe.process(view(index=21))) == ids(before)


def test_a_shoot_is_gone_only_where_depth_shows_free_space():
    pipe = pipeline(min_clearance=0.0)
    before = settled(pipe)
    frame = view((), 3)
    frame.depth_m[:, :260] = 0
    frame.depth_m[:, 400:] = 0.15
    result = pipe.process(frame)
    assert ids(result) == ids(before)[2:]
    assert result.withheld == {"gone": 1, "blind": 1}


def test_a_blind_camera_offers_nothing_and_forgets_nothing():
    pipe = pipeline()
    before = settled(pipe)
    result = pipe.process(blind(view(index=3)))
    assert not result.picks
    assert result.withheld == {"blind": 3}
    assert ids(pipe.process(view(index=4))) == ids(before)


def test_a_picked_shoot_and_its_stub_are_never_offered_again():
    pipe = pipeline(pick_standard="1")
    pipe.picked(ids(settled(pipe, THREE[2:]))[0])
    stub = Shoot((0.08, -0.01, -0.004), 1)
    assert not settled(pipe, THREE[2:], first=3).picks
    assert not settled(pipe, [stub], first=5000).picks


def test_a_failed_pick_is_deferred_a_limited_number_of_times():
    pipe = pipeline(max_attempts=2, retry_delay=1.0)
    (own,) = ids(settled(pipe, THREE[:1]))
    pipe.failed(own)
    assert pipe.process(view(THREE[:1], 3)).withheld == {"deferred": 1}
    assert ids(pipe.process(view(THREE[:1], 13))) == [own]
    pipe.failed(own)
    assert pipe.process(view(THREE[:1], 99)).withheld == {"given_up": 1}


def test_ids_are_unique_across_resets_and_restarts():
    pipe = pipeline()
    first = ids(settled(pipe))
    pipe.reset()
    assert len({*first, *ids(settled(pipe)), *ids(settled(pipeline()))}) == 9
    with pytest.raises(InputError, match="before a reset"):
        pipe.picked(first[0])


def test_memory_stays_bounded_along_an_endless_row(monkeypatch):
    monkeypatch.setattr(shoot_map, "MAX_TRACKS", 20)
    pipe = pipeline(id_lifetime=3600.0)
    for index in range(120):
        near = [Shoot((0.04 * n, 0, 0)) for n in range(index // 2 - 3, index // 2 + 4)]
        result = pipe.process(view(near, index, 0.02 * index))
    assert len(result.picks) >= 6
    assert len(pipe.tracker.map.tracks) <= 21


def test_a_pick_names_its_detection_only_while_the_frame_shows_it():
    pipe = pipeline()
    settled(pipe)
    result = pipe.process(view([THREE[2], replace(THREE[1], detected=False), THREE[0]], 3))
    assert [pick.detection for pick in by_x(result.picks)] == [1, None, 0]


def test_a_stub_moves_with_the_scene_in_the_cameras_own_frame():
    others = [Shoot((x, 0, 0)) for x in (-0.1, -0.06, 0.1)]
    pipe = pipeline(target_frame="", pick_standard="1")
    for index in range(3):
        result = pipe.process(view([*others, Shoot((0, 0, 0), 3)], index, placed=False))
    pipe.picked(ids(result)[2])
    result = pipe.process(view([*others, Shoot((0, 0, 0), 1)], 3, 0.015, placed=False))
    assert len(result.picks) == 3
    assert result.withheld == {"stub": 1}


def test_feedback_stays_with_its_shoot_when_earlier_tracks_are_forgotten():
    pipe = pipeline(id_lifetime=1.0, retry_delay=60.0)
    _, deferred, offered = ids(settled(pipe))
    pipe.failed(deferred)
    for index in range(3, 20):
        result = pipe.process(view(THREE[1:], index))
    assert ids(result) == [offered]
    assert result.withheld == {"deferred": 1}


@pytest.mark.parametrize("back_ns", [10**6, 6 * 10**8], ids=["out of order", "clock set back"])
def test_a_small_step_back_of_time_keeps_ids_and_feedback(back_ns):
    pipe = pipeline()
    before = settled(pipe)
    failed, picked, offered = ids(before)
    pipe.failed(failed)
    result = pipe.process(replace(view(), stamp_ns=before.stamp_ns - back_ns))
    pipe.picked(picked)
    assert ids(result) == [picked, offered]
    assert {pick.seen_ns for pick in result.picks} == {result.stamp_ns}
    assert ids(pipe.process(view(index=3))) == [offered]


def test_an_unknown_id_is_refused_with_the_true_reason():
    def refused(pick_id, words):
        with pytest.raises(InputError, match=words):
            pipe.picked(pick_id)

    pipe = pipeline(id_lifetime=2.0)
    first = ids(settled(pipe))[0]
    refused(first + "99", "not given out")
    refused(ids(settled(pipeline()))[0], "not given out")
    second = ids(settled(pipe, first=100))[0]
    refused(first, "id_lifetime")
    settled(pipe)
    refused(second, "restart of time")


@pytest.mark.parametrize("bud", [ITS_BUD, Shoot((0.006, 0, 0.02), 0)])
def test_a_failed_shoot_does_not_return_as_its_bud_alone(bud):
    pipe = pipeline(retry_delay=60.0)
    pipe.failed(ids(settled(pipe, [WHOLE]))[0])
    assert not settled(pipe, [bud], first=20).picks
    assert not settled(pipe, [bud], first=50).picks


def test_a_stub_stays_where_it_was_cut_when_the_standard_changes():
    pipe = pipeline(pick_standard="1")
    pipe.picked(ids(settled(pipe, [Shoot((0, 0, 0), 3, internode=0.02)]))[0])
    pipe.settings = replace(pipe.settings, pick_standard="")
    assert not settled(pipe, [Shoot((0, 0, 0), 1, internode=0.025)], first=3).picks
