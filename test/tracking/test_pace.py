from dataclasses import replace

import pytest

from support.scenes import START_NS, THREE, assert_cuts, exact, pipeline, view

FRAME_NS = 10**9 // 30


def stream(count, shoots=THREE, first=0, speed=0.12, **options):
    for index in range(first, first + count):
        frame = view(shoots, x=speed * index / 30, **options)
        yield replace(frame, stamp_ns=START_NS + index * FRAME_NS)


@pytest.mark.parametrize(
    ("settings", "options", "every"),
    [
        ({}, {}, 3),
        ({}, {"speed": 0.4}, 2),
        ({"search_period": 0.0}, {}, 1),
        ({"target_frame": ""}, {"placed": False}, 1),
        ({"tracked": False}, {}, 1),
    ],
)
def test_the_networks_rest_only_while_tf_can_stand_in(settings, options, every):
    calls = []
    pipe = pipeline(detect=lambda *given: calls.append(1) or exact(*given), **settings)
    searched = [pipe.process(frame).searched for frame in stream(7, **options)]
    assert searched == [index % every == 0 for index in range(7)]
    assert len(calls) == sum(searched)


@pytest.mark.parametrize("appears", [9, 10, 11])
def test_a_new_shoot_is_listed_within_three_tenths_of_a_second_and_in_every_list(appears):
    pipe = pipeline()
    for frame in stream(appears, THREE[:2], speed=0.02):
        pipe.process(frame)
    results = [pipe.process(frame) for frame in stream(13, first=appears, speed=0.02)]
    for result in results[8:]:
        assert_cuts([pick.position for pick in result.picks], within=0.002)


def test_a_frame_that_is_not_searched_still_withholds_a_blocked_pick():
    pipe = pipeline()
    *before, last = stream(8, speed=0)
    assert len([pipe.process(frame) for frame in before][-1].picks) == 3
    last.depth_m[:] = 0.15
    result = pipe.process(last)
    assert not result.searched and not result.picks


def test_a_frame_that_is_not_searched_is_cut_to_a_new_standard():
    pipe = pipeline()
    *before, last = stream(8, speed=0)
    assert "1-2" in {pick.grade for pick in [pipe.process(frame) for frame in before][-1].picks}
    pipe.settings = replace(pipe.settings, pick_standard="1")
    result = pipe.process(last)
    assert not result.searched and [pick.grade for pick in result.picks] == ["1"] * 3


def test_candidates_that_are_read_late_are_those_of_their_own_frame():
    pipe = pipeline(min_good_cut=1.0)
    results = [pipe.process(frame) for frame in stream(13, speed=0)]
    assert [(c.reason, c.seen_ns) for c in results[0].candidates] == [("unconfirmed", START_NS)] * 3
