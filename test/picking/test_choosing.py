from dataclasses import replace

import numpy as np
import pytest

from support.scenes import CANOPY_M, THREE, Shoot, assert_cuts, exact, pipeline, settled, view
from tea_perception import InputError, Placement, Pose, Settings
from tea_perception.locating.locate import locate
from tea_perception.models.calibration import FIRST_CALIBRATION
from tea_perception.picking.choose import Chooser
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


def test_a_pick_less_sure_than_half_the_tolerance_is_withheld():
    sigma = max(np.linalg.eigvalsh(p.covariance)[-1] for p in settled(pipeline()).picks) ** 0.5
    assert len(settled(pipeline(tool_tolerance=2.01 * sigma)).picks) == 3
    assert settled(pipeline(tool_tolerance=1.99 * sigma)).withheld["uncertain"] >= 1


@pytest.mark.parametrize("obstacle", [0.2, 0.0], ids=["a leaf", "unknown depth"])
@pytest.mark.parametrize("side", [-1, 1])
def test_the_approach_comes_from_the_side_that_is_seen_to_be_free(obstacle, side):
    frame = view([Shoot((0, 0, 0))])
    columns = (np.arange(640) - 322) * side < 8
    frame.depth_m[(frame.depth_m == CANOPY_M) & columns] = obstacle
    (pick,) = pipeline(tracked=False).process(frame).picks
    assert pick.approach[0] * side > 0.7
    assert pick.clearance > 0.8


def test_unobstructed_shoots_come_first():
    frame = view()
    frame.depth_m[:, 250:400][frame.depth_m[:, 250:400] == CANOPY_M] = 0
    picks = pipeline(tracked=False).process(frame).picks
    assert [pick.grade for pick in picks][-1] == "1-1"
    assert picks[-1].clearance < 0.5 < picks[0].clearance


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


def test_choosing_and_feedback_leave_the_tracks_alone():
    frame, settings, chooser = view(), Settings(target_frame="world", confirm_frames=1), Chooser()
    seen, _ = locate(exact(frame.rgb), frame, settings, FIRST_CALIBRATION, 3)
    tracks = Tracker().update(seen, frame, settings, chooser.pins(settings))
    for column in [*vars(tracks).values(), *vars(tracks.shoot).values()]:
        if isinstance(column, np.ndarray):
            column.flags.writeable = False
    (first, second, third), _ = chooser.choose(tracks, frame, settings)
    chooser.mark_picked(first.id)
    chooser.mark_failed(second.id, settings)
    assert [pick.id for pick in chooser.choose(tracks, frame, settings)[0]] == [third.id]
