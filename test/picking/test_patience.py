from dataclasses import replace

import pytest

from support.scenes import EXACT, THREE, exact, view
from tea_perception import Pipeline, Settings


def passing(odds, frames):
    """Move past shoots whose every cut has those log odds; 0.85 is a chance of 0.7."""
    calibration = replace(EXACT, chance={"bias": odds})
    settings = Settings(target_frame="world", min_good_cut=0.7)
    pipe = Pipeline(settings, detect=exact, calibration=calibration)
    return pipe, [pipe.process(view(index=n, x=0.008 * n - 0.05)) for n in range(frames)]


@pytest.mark.parametrize(("odds", "first"), [(3.0, 2), (1.9, 5), (0.9, 11)])
def test_the_surer_a_shoot_the_sooner_a_moving_camera_lists_it(odds, first):
    _, results = passing(odds, 13)
    assert [len(result.picks) for result in results] == [0] * first + [3] * (13 - first)
    assert all(result.withheld == {"settling": 3} for result in results[2:first])


def test_a_halt_ends_the_wait_and_moving_on_takes_no_pick_back():
    pipe, _ = passing(0.9, 4)
    places = -0.026, -0.026, -0.018, -0.01
    results = [pipe.process(view(index=4 + n, x=x)) for n, x in enumerate(places)]
    assert [len(result.picks) for result in results] == [0, 3, 3, 3]


def test_a_shoot_that_is_lost_from_sight_is_listed_while_it_still_can_be():
    pipe, _ = passing(0.9, 4)
    unseen = [replace(shoot, detected=False) for shoot in THREE]
    results = [pipe.process(view(unseen, n, x=0.008 * n - 0.05)) for n in (4, 5, 6)]
    assert [len(result.picks) for result in results] == [0, 0, 3]
