"""Reading shoots in kept views, with a reader that is told the truth."""

from dataclasses import replace

import numpy as np
import pytest

from support.scenes import EXACT, THREE, Shoot, assert_cuts, exact, orbit, view
from tea_perception import Pipeline, Settings
from tea_perception.reading.reader import Readings
from tea_perception.shoot_model import ShootModel
from tea_perception.tracking import kept_views

MANY = [Shoot((0.02 * n - 0.11, 0.06 if n % 2 else -0.05, 0)) for n in range(12)]


class Reader:
    """Gives the shoot whose node is nearest to the window's, if there is one within 12 px."""

    def __init__(self):
        self.windows = 0

    def __call__(self, images, ends_xy, _least_px):
        self.windows += len(images)
        parts = []
        for rgb, ends in zip(images, ends_xy, strict=True):
            shoots = exact(rgb)
            gaps = np.linalg.norm(shoots.bud_ends[:, 1] - ends[1], axis=1)
            own = shoots[gaps.argsort()[:1]]
            score = own.score * (gaps.min() < 12)
            parts.append(Readings(score, own.grade_probabilities, own.keypoints))
        return Readings.join(parts)


def reading(detect=exact, tracked=True, **settings):
    reader, settings = Reader(), Settings(**{"target_frame": "world"} | settings)
    model = ShootModel(detect, reader, EXACT, threshold=0.3)
    return Pipeline(settings, tracked=tracked, model=model), reader


def test_a_shoot_that_is_found_once_is_read_in_the_views_that_missed_it():
    def late(rgb, _):
        return exact(rgb)[np.arange(3 * found.pop())]

    found, (pipe, _) = [True, False, False, False], reading(late)
    results = [pipe.process(view(index=n, pose=orbit(25 * n - 40))) for n in range(4)]
    assert [len(result.picks) for result in results] == [0, 0, 0, 3]
    assert_cuts([pick.position for pick in results[-1].picks], within=0.0002)
    assert (pipe.tracker.map.tracks.estimate.parallax > 0.3).all()


def test_the_reader_overrules_a_find_that_is_a_node_too_low():
    def low(rgb, _):
        shoots = exact(rgb)
        return replace(
            shoots, keypoints=replace(shoots.keypoints, xy=shoots.keypoints.xy + np.array([0, 9]))
        )

    pipe, _ = reading(low)
    result = [pipe.process(view(index=n, pose=orbit(20 * n))) for n in range(3)][-1]
    assert_cuts([pick.position for pick in result.picks], within=0.0005)


def test_a_find_in_which_the_reader_sees_no_shoot_is_no_pick_and_soon_costs_nothing():
    def aside(rgb, _):
        shoots = exact(rgb)
        points = replace(shoots.keypoints, xy=shoots.keypoints.xy + np.array([30, 0]))
        return replace(shoots, keypoints=points)

    pipe, reader = reading(aside)
    result = [pipe.process(view(THREE[:1], n)) for n in range(20)][-1]
    assert not (result.picks or result.candidates) and len(result.shoots) == result.withheld.total()
    assert reader.windows <= 20


def test_finds_beyond_the_budget_have_a_reason_and_their_turn():
    pipe, reader = reading(max_readings=5, confirm_frames=1)
    results = [pipe.process(view(MANY, n)) for n in range(3)]
    assert [(len(r.picks), r.withheld["unread"]) for r in results] == [(5, 7), (10, 2), (12, 0)]
    assert reader.windows <= 15


def test_a_parked_camera_reads_far_less_than_it_finds():
    pipe, reader = reading()
    for index in range(50):
        assert len(pipe.process(view(MANY, index)).shoots) == len(MANY)
    assert len(pipe.tracker.views) == 1 and reader.windows < 50 * len(MANY) / 5


def test_a_kept_image_outlasts_the_buffer_that_it_came_in():
    pipe, frame = reading()[0], view()
    pipe.process(frame)
    frame.rgb[:] = 0
    assert np.array_equal(pipe.tracker.views[0].rgb, view().rgb)


@pytest.mark.parametrize(("limit", "value"), [("MAX_VIEWS", 5), ("MAX_BYTES", 5 * 640 * 360 * 3)])
def test_the_kept_views_are_bounded_and_the_oldest_go(monkeypatch, limit, value):
    monkeypatch.setattr(kept_views, limit, value)
    pipe, _ = reading()
    for index in range(9):
        result = pipe.process(view(index=index, pose=orbit(10 * index - 40)))
    assert [pipe.tracker.views[n].number for n in range(len(pipe.tracker.views))] == [4, 5, 6, 7, 8]
    assert_cuts([pick.position for pick in result.picks])


def test_a_cut_shoot_does_not_return_from_the_views_that_still_show_it():
    pipe, _ = reading()
    for index in range(3):
        result = pipe.process(view(index=index, pose=orbit(20 * index)))
    pipe.picked(min(result.picks, key=lambda pick: pick.position[0]).id)
    for index in range(20, 26):
        result = pipe.process(view(THREE[1:], index, pose=orbit(40)))
    assert_cuts([pick.position for pick in result.picks], THREE[1:])
    assert result.counts.harvested == {"1": 1} and not result.counts.missed
