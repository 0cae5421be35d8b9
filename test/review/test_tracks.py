"""A recording's tracks, against the scenes' own projection."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from support.reviews import orbited, tracked, written
from support.scenes import CAMERA, THREE, Shoot, orbit, view
from tea_perception.review.answers import Answer


def pixels(points, pose):
    local = (points - pose.translation) @ pose.rotation
    return local[:, :2] / local[:, 2:] * (CAMERA.fx, CAMERA.fy) + (CAMERA.cx, CAMERA.cy) + 0.5


def poses_of(find, shoot):
    """Return the place on the orbit from which each side shows the shoot, to within a pixel."""
    places, own = [orbit(15 * n - 45) for n in range(7)], slice(shoot.leaves + 2)
    true = np.array([pixels(shoot.keypoints[own], pose) for pose in places])
    errors = [np.abs(true - side.points_xy[own]).max((1, 2)) for side in find.sides]
    assert max(map(min, errors)) < 1
    return [places[error.argmin()] for error in errors]


def test_one_verdict_labels_a_shoot_from_all_of_its_sides(tmp_path):
    with closing(orbited(tmp_path)) as review:
        assert sorted(find.grade for find in review.finds) == [0, 1, 2]
        for find in review.finds:
            assert len(poses_of(find, THREE[find.grade])) >= 4
        review.answer([{0: Answer("other")}])
        entries = written(tmp_path, review.split_of(0))
        assert [len(own) for own in entries.values()] == [1] * len(review.finds[0].sides)


def test_a_point_dragged_in_two_sides_is_triangulated_for_the_others(tmp_path):
    with closing(orbited(tmp_path)) as review:
        find = next(find for find in review.finds if find.grade == 1)
    true = THREE[1].keypoints[2:3] + np.array([0.004, -0.006, 0.003])
    wanted = np.array([pixels(true, pose)[0] for pose in poses_of(find, THREE[1])])
    moved = Answer("shoot", 1, {(0, 2): wanted[0], (1, 2): wanted[1]}).points_xy(find)
    assert np.abs(find.sides[2].points_xy[2] - wanted[2]).max() > 4
    np.testing.assert_allclose(moved[:, 2], wanted, atol=1)


def test_every_shoot_of_a_long_row_comes_once_and_one_end_is_held_out(tmp_path):
    row = [Shoot((0.1 * n, 0.0, 0.0)) for n in range(22)]
    frames = (view(row, n, 0.03 * n) for n in range(72))
    with closing(tracked(tmp_path, frames)) as review:
        splits = [review.split_of(number) for number in range(len(review.finds))]
        assert len(splits) == len(row) and 3 <= splits.count("val") <= 7
        for find, split in zip(review.finds, splits, strict=True):
            assert {review.pictures[side.picture].split for side in find.sides} == {split}


def test_a_glimpse_that_the_tracker_forgets_is_still_asked_about(tmp_path):
    unseen = [*THREE[:2], replace(THREE[2], detected=False)]
    with closing(tracked(tmp_path, (view(unseen if n else THREE, n) for n in range(12)))) as review:
        assert sorted(find.grade for find in review.finds) == [0, 1, 2]
