import json
from dataclasses import replace

import numpy as np
import pytest

from support.scenes import CAMERA, CANOPY_M, THREE, Shoot, exact, pipeline, settled, view
from tea_perception import Pose
from tea_perception.core.grades import GRADES
from tea_perception.output.drawing import draw_picks
from tea_perception.output.records import full_record

NEVER_SURE = {"min_good_cut": 1.0}


def in_sight(pose, shoots):
    return CAMERA.contains(CAMERA.project(pose.inverse().apply(np.array([s.cut for s in shoots]))))


def halt(pipe, pose, shoots, first):
    return [pipe.process(view(shoots, first + n, pose=pose)) for n in range(3)][-1]


def test_a_candidate_says_where_it_is_and_why_and_keeps_its_id_as_a_pick():
    pipe = pipeline(**NEVER_SURE)
    candidates = settled(pipe).candidates
    assert [each.reason for each in candidates] == ["uncertain"] * 3
    for each, shoot in zip(candidates, THREE, strict=True):
        leaves_left = shoot.leaves - GRADES.index(each.grade)
        above = np.multiply(shoot.axis, leaves_left * shoot.internode)
        np.testing.assert_allclose(each.position, shoot.cut + above, atol=0.001)
    pipe.settings = replace(pipe.settings, min_good_cut=0.75)
    result = pipe.process(view(index=3))
    assert {pick.id for pick in result.picks} == {each.id for each in candidates}
    assert (result.candidates, result.next_view) == ((), None)


def test_picks_that_the_camera_has_left_behind_are_candidates_and_draw_it_back():
    pipe = pipeline()
    settled(pipe)
    result = pipe.process(view(index=30, x=0.6))
    assert [each.reason for each in result.candidates] == ["out_of_view"] * 3
    assert len(halt(pipe, result.next_view, THREE, 40).picks) == 3


def test_the_view_is_closer_and_takes_in_the_larger_group():
    group, lone = [Shoot((x, 0, 0)) for x in (0.1, 0.12, 0.14, 0.16)], Shoot((-0.17, 0, 0))
    pose = settled(pipeline(**NEVER_SURE), [lone, *group]).next_view
    assert in_sight(pose, group).all()
    assert np.linalg.norm(pose.translation - group[1].cut) < 0.25
    assert abs(pose.rotation[2, 0]) < 1e-9 and pose.rotation[2, 1] < 0


@pytest.mark.parametrize("obstacle", [0.08, 0.0], ids=["a leaf", "unknown depth"])
@pytest.mark.parametrize("side", [-1, 1])
def test_the_view_is_only_where_depth_has_seen_through(obstacle, side):
    pipe = pipeline(**NEVER_SURE)
    for index in range(3):
        frame = view(index=index)
        frame.depth_m[(frame.depth_m == CANOPY_M) & ((np.arange(640) - 322) * side < 0)] = obstacle
        pose = pipe.process(frame).next_view
    x, y, z = frame.target.pose.inverse().apply(pose.translation)
    assert z > 0.05 and frame.depth_m[round(178 + 455 * y / z), round(322 + 460 * x / z)] > z


def test_the_view_stays_in_the_cameras_range():
    pose = settled(pipeline(min_depth=0.14, view_distance=0.05, **NEVER_SURE)).next_view
    depths = pose.inverse().apply(np.array([shoot.cut for shoot in THREE]))[:, 2]
    assert depths[in_sight(pose, THREE)].max() > 0.17


def test_a_camera_that_is_mounted_upside_down_is_not_asked_to_turn_over():
    pose = view().target.pose @ Pose(np.diag([-1.0, -1, 1]), np.zeros(3))
    frames = (view(index=index, pose=pose) for index in range(3))
    pipe = pipeline(detect=lambda rgb, _: upright.pop(), **NEVER_SURE)
    for frame in frames:
        upright = [turned_over(exact(frame.rgb))]
        result = pipe.process(frame)
    assert result.next_view.rotation[2, 1] > 0


def turned_over(shoots):
    size = np.array([CAMERA.width, CAMERA.height])
    return replace(
        shoots,
        xyxy=np.tile(size, 2) - shoots.xyxy[:, [2, 3, 0, 1]],
        keypoints=replace(shoots.keypoints, xy=size - shoots.keypoints.xy),
        mask=replace(shoots.mask, logits=shoots.mask.logits[::-1, ::-1]),
    )


@pytest.mark.parametrize("error_m", [0.0, 0.02])
def test_a_shoot_that_stays_doubtful_is_given_up_and_the_views_end(error_m):
    pipe, views = pipeline(max_looks=2, **NEVER_SURE), 0
    result = settled(pipe)
    while pose := result.next_view:
        views += 1
        assert views < 7
        pose = replace(pose, translation=pose.translation + error_m / 3**0.5)
        result = halt(pipe, pose, THREE, 20 * views)
    assert result.counts.given_up.total() >= 2
    # Long after `id_lifetime`, they do not come back as new shoots with new looks.
    assert halt(pipe, view().target.pose, THREE, 5000).counts.given_up == result.counts.given_up
    pipe.settings = replace(pipe.settings, min_good_cut=0.75)
    result = pipe.process(view(index=5003))
    assert len(result.picks) == 3 and not result.counts.given_up


def test_views_that_the_arm_cannot_reach_are_not_repeated_and_end_too():
    pipe, places = pipeline(**NEVER_SURE), []
    result = settled(pipe)
    while pose := result.next_view:
        assert all(np.linalg.norm(pose.translation - place) > 0.03 for place in places)
        places.append(pose.translation)
        pipe.skip_view()
        result = pipe.process(view(index=2 + len(places)))
    assert 1 < len(places) < 10


def test_without_a_target_frame_there_are_candidates_but_no_view():
    pipe = pipeline(target_frame="", **NEVER_SURE)
    result = [pipe.process(view(index=index, placed=False)) for index in range(3)][-1]
    assert (len(result.candidates), result.next_view) == (3, None)


@pytest.mark.parametrize(
    ("trim", "seen", "withheld"),
    [
        (True, ["1-1", "1-2"], {"below_standard": 1}),
        (False, ["1-1"], {"below_standard": 1, "above_standard": 1}),
    ],
)
def test_a_garden_trims_longer_shoots_or_leaves_them(trim, seen, withheld):
    result = settled(pipeline(pick_standard="1-1", trim=trim))
    assert sorted(pick.seen for pick in result.picks) == seen
    assert {pick.grade for pick in result.picks} == {"1-1"}
    assert (result.withheld, result.next_view) == (withheld, None)


def test_a_garden_that_does_not_trim_withholds_a_shoot_that_may_be_longer():
    def doubtful(rgb, _):
        return replace(exact(rgb), grade_probabilities=np.array([[0, 0.6, 0.4, 0]]))

    def result(trim):
        return settled(pipeline(detect=doubtful, pick_standard="1-1", trim=trim), THREE[2:])

    assert result(True).picks and result(False).withheld == {"uncertain": 1}


def test_the_json_line_and_the_picture_show_what_is_withheld():
    result = settled(pipeline(**NEVER_SURE))
    line = json.loads(json.dumps(full_record(result)))
    assert [(c["id"], c["reason"]) for c in line["candidates"]] == [
        (c.id, "uncertain") for c in result.candidates
    ]
    pose = Pose.from_quaternion(*line["next_view"].values())
    np.testing.assert_allclose(pose.rotation, result.next_view.rotation, atol=1e-5)

    frame = view(index=2)
    drawn = (draw_picks(frame, result) != frame.rgb).any(2)
    for each in result.candidates:
        x, y = CAMERA.project(frame.target.pose.inverse().apply(each.position)).astype(int)
        assert drawn[y - 6 : y + 7, x - 6 : x + 7].any()
        assert not drawn[y - 20 : y + 20, x + 10 : x + 60].any()
    assert drawn[-22:, :100].any() and {c["doubt"] for c in line["candidates"]} == {"place"}


def test_views_that_show_nothing_are_not_repeated_and_end():
    pipe, places = pipeline(), []
    settled(pipe)
    unseen = [replace(shoot, detected=False) for shoot in THREE]
    result = pipe.process(view(unseen, 30))
    while pose := result.next_view:
        assert not any(pose.is_near(earlier, 0.01, 0.1) for earlier in places) and len(places) < 20
        places.append(pose)
        result = halt(pipe, pose, unseen, 30 + 5 * len(places))
    assert places
