from dataclasses import replace

import numpy as np
import pytest

from support.scenes import (
    CANOPY_M,
    EXACT,
    THREE,
    Shoot,
    assert_cuts,
    exact,
    pipeline,
    settled,
    view,
)
from tea_perception import InputError, Placement, Pose, Settings
from tea_perception.cycle.cycle import Cycle
from tea_perception.locating.locate import locate
from tea_perception.tracking.tracker import Tracker


def test_the_reach_box_is_judged_in_its_own_frame():
    pipe = pipeline(False, reach_frame="arm", reach_min=(0.95, -1, -1), reach_max=(1.05, 1, 1))
    frame = view()
    arm = Placement("arm", Pose(np.eye(3), np.array([1.0, 0, 0])) @ frame.target.pose)
    result = pipe.process(replace(frame, reach=arm))
    assert_cuts([pick.position for pick in result.picks], THREE[1:2])
    assert result.withheld == {"out_of_reach": 2}


def test_a_frame_without_the_target_frame_is_refused():
    with pytest.raises(InputError, match="target_frame is 'world'"):
        pipeline().process(view(placed=False))


def test_a_pick_under_the_least_chance_is_withheld():
    least = min(pick.score for pick in settled(pipeline(pose_noise=0.003, min_good_cut=0.0)).picks)
    assert len(settled(pipeline(pose_noise=0.003, min_good_cut=least - 0.001)).picks) == 3
    assert settled(pipeline(pose_noise=0.003, min_good_cut=least + 0.001)).withheld == {
        "uncertain": 1
    }


def test_the_chance_falls_with_a_short_internode_and_a_narrow_tool():
    def chance(internode=0.012, **settings):
        pipe = pipeline(pick_standard="1-1", min_good_cut=0.0, **settings)
        return settled(pipe, [Shoot((0, 0, 0), 2, internode=internode)]).picks[0].score

    assert chance() > 0.9 > 0.6 > max(chance(0.002), chance(tool_tolerance=0.001))


def test_a_doubtful_leaf_is_left_since_the_node_above_it_is_good_either_way():
    def doubtful(rgb, _):
        return replace(exact(rgb), grade_probabilities=np.array([[0, 0.48, 0.52, 0]]))

    (pick,) = settled(pipeline(detect=doubtful), THREE[2:]).picks
    assert (pick.grade, pick.seen) == ("1-1", "1-2")
    assert pick.position == pytest.approx(np.add(THREE[2].node, (0, 0, 0.005)), abs=1e-4)


def test_cut_offset_is_the_least_distance_under_the_node():
    (pick,) = settled(pipeline(cut_offset=0.012), THREE[:1]).picks
    assert pick.position[2] == pytest.approx(-0.012, abs=1e-4)


@pytest.mark.parametrize("obstacle", [0.2, 0.0], ids=["a leaf", "unknown depth"])
@pytest.mark.parametrize("side", [-1, 1])
def test_the_approach_comes_from_the_side_that_is_seen_to_be_free(obstacle, side):
    frame = view([Shoot((0, 0, 0))])
    columns = (np.arange(640) - 322) * side < 8
    frame.depth_m[(frame.depth_m == CANOPY_M) & columns] = obstacle
    (pick,) = pipeline(tracked=False).process(frame).picks
    assert pick.approach[0] * side > 0.7
    assert pick.clearance > 0.8


def test_an_obstructed_shoot_is_withheld_or_if_allowed_comes_last():
    frame = view()
    frame.depth_m[:, 250:400][frame.depth_m[:, 250:400] == CANOPY_M] = 0.2
    result = pipeline(tracked=False).process(frame)
    assert_cuts([pick.position for pick in result.picks], THREE[::2])
    assert result.withheld == {"obstructed": 1}
    picks = pipeline(tracked=False, min_clearance=0.0).process(frame).picks
    assert picks[-1].grade == "1-1"
    assert picks[-1].clearance < 0.5 < picks[0].clearance


def test_holes_in_depth_do_not_starve_the_list_but_no_depth_is_not_clear():
    def picks(share):
        frame = view()
        holes = np.random.default_rng(0).random(frame.depth_m.shape) < share
        frame.depth_m[holes & (frame.depth_m == CANOPY_M)] = 0
        frame.depth_m[-20:] = CANOPY_M
        return pipeline(tracked=False).process(frame).picks

    assert (len(picks(0.5)), len(picks(1))) == (3, 0)


@pytest.mark.parametrize("detected", [True, False])
def test_a_hand_before_a_pick_withdraws_it_in_that_very_frame(detected):
    pipe, shoot = pipeline(), Shoot((0, 0, 0))
    assert settled(pipe, [shoot]).picks
    frame = view([replace(shoot, detected=detected)], 3)
    frame.depth_m[60:300, 240:400] = 0.27
    assert not pipe.process(frame).picks
    assert pipe.process(view([shoot], 4)).picks


def test_the_tool_comes_from_the_far_side_only_if_that_is_allowed():
    frame = view([Shoot((0, 0, 0))])
    frame.depth_m[176:][frame.depth_m[176:] == CANOPY_M] = 0.2
    assert pipeline(tracked=False).process(frame).withheld == {"obstructed": 1}
    (pick,) = pipeline(tracked=False, max_approach_angle=180.0).process(frame).picks
    assert pick.approach[1] > 0.7


def test_the_order_is_short_and_does_not_reshuffle():
    rng = np.random.default_rng(1)
    row = [Shoot((x, 0, 0)) for x in rng.permutation(np.linspace(-0.12, 0.12, 9))]
    pipe = pipeline()
    first = settled(pipe, row).picks
    travel = np.abs(np.diff([pick.position[0] for pick in first])).sum()
    assert travel <= 1.51 * 0.24
    for index in range(3, 9):
        picks = pipe.process(view(row[::-1], index, rng.uniform(-0.02, 0.02))).picks
        assert [pick.id for pick in picks] == [pick.id for pick in first]


def test_offering_and_feedback_leave_the_tracks_alone():
    frame, settings = view(), Settings(target_frame="world", confirm_frames=1)
    cycle, finds = Cycle(EXACT), locate(exact(frame.rgb), frame, settings)
    tracks = Tracker(EXACT, None).update(finds, frame, settings, cycle.pins())
    for column in [*vars(tracks).values(), *vars(tracks.estimate).values()]:
        if isinstance(column, np.ndarray):
            column.flags.writeable = False

    def picks():
        return cycle.turn(tracks, np.zeros((3, 3)), frame, settings, searched=True).picks

    first, second, third = picks()
    cycle.mark_picked(first.id, settings)
    cycle.mark_failed(second.id, settings)
    assert [pick.id for pick in picks()] == [third.id]
