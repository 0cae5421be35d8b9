from dataclasses import replace

from support.scenes import EXACT, exact, view
from tea_perception import Pipeline, Settings
from tea_perception.shoot_model import ShootModel


def results_of(odds, places, **settings):
    """Look from those places at shoots whose every cut has those log odds; 0.85 gives 0.7."""
    model = ShootModel(exact, None, replace(EXACT, chance={"bias": odds}))
    pipe = Pipeline(Settings(target_frame="world", min_good_cut=0.7, **settings), model=model)
    return [pipe.process(view(index=n, x=x)) for n, x in enumerate(places)]


def counts(results):
    return [len(result.picks) for result in results]


PASS = [0.02 * n - 0.05 for n in range(6)]


def test_a_moving_camera_lists_a_sure_shoot_and_waits_with_one_that_is_barely_so():
    assert counts(results_of(3.0, PASS)) == [0, 0, 3, 3, 3, 3]
    waiting = results_of(0.9, PASS)
    assert all(result.withheld == {"settling": 3} for result in waiting[2:])
    assert waiting[-1].next_view is not None


def test_a_camera_that_has_never_moved_does_not_wait():
    assert counts(results_of(0.9, [0.0] * 3)) == [0, 0, 3]


def test_a_long_halt_ends_the_wait_and_moving_on_takes_no_pick_back():
    assert counts(results_of(0.9, PASS + PASS[-1:] * 14 + PASS[-2::-1])) == [0] * 19 + [3] * 6


def test_no_shoot_waits_beyond_its_last_look():
    assert counts(results_of(0.9, PASS, max_looks=1)) == [0, 0, 3, 3, 3, 3]
