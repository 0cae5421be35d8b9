import numpy as np
import pytest

from support.scenes import THREE, Shoot, by_x, pipeline, settled, view
from tea_perception import InputError, Settings

ARMS = {"arms": ("left", "right"), "arm_spacing": 0.05}
BOXES = (-1, -1, -1, 0.03, 1, 1, -0.03, -1, -1, 1, 1, 1)


def test_a_shoot_stays_with_one_arm_that_reaches_it_and_passes_on_if_that_fails_it():
    pipe = pipeline(**ARMS, arm_reach=BOXES, retry_delay=0.0)
    picks = by_x(settled(pipe).picks)
    assert [pick.arm for pick in picks] == ["left", "left", "right"]
    pipe.picked(picks[2].id)
    assert [pick.arm for pick in pipe.process(view(THREE[:2], 3)).picks] == ["left", "left"]
    for pick in picks[:2]:
        pipe.failed(pick.id)
    result = pipe.process(view(THREE[:2], 4))
    assert [pick.id for pick in result.picks_for("left")] == [picks[0].id]
    assert [pick.id for pick in result.picks_for("right")] == [picks[1].id]


def test_a_shoot_that_no_arm_reaches_is_withheld():
    boxes = (-1, -1, -1, -0.03, 1, 1, 0.03, -1, -1, 1, 1, 1)
    assert settled(pipeline(**ARMS, arm_reach=boxes)).withheld == {"out_of_reach": 1}


def test_two_arms_stay_apart_and_between_them_take_each_shoot_once():
    shoots = [Shoot((x, 0, 0)) for x in np.arange(-4, 5) * 0.03]
    pipe, taken, rng = pipeline(**ARMS | {"arm_spacing": 0.1}), [], np.random.default_rng(0)
    result, crowded, firsts = settled(pipe, shoots), 0, {}
    for index in range(3, 12):
        lists = {arm: own for arm in ARMS["arms"] if (own := result.picks_for(arm))}
        assert all(lists[arm][0].id == own for arm, own in firsts.items())
        for arm, (first, *_) in lists.items():
            others = [pick.position for pick in result.picks if pick.arm != arm]
            assert all(np.linalg.norm(other - first.position) >= 0.1 for other in others)
        crowded += result.withheld["near_arm"]
        firsts = {arm: own[0].id for arm, own in lists.items()}
        done = lists[rng.choice(list(lists))][0]
        pipe.picked(firsts.pop(done.arm))
        taken.append(done)
        shoots = [shoot for shoot in shoots if abs(shoot.node[0] - done.position[0]) > 0.01]
        result = pipe.process(view(shoots, index))
    assert crowded and not shoots and {pick.arm for pick in taken} == {"left", "right"}


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"arms": ("left", "left")}, "different names"),
        ({"arms": ("left arm",)}, "A name is a letter"),
        ({"arms": "left"}, "must be a list"),
        ({"arms": 2}, "must be a list"),
        ({"cameras": ("front",)}, "needs a target_frame"),
        (ARMS | {"arm_reach": BOXES[:6]}, "six for each"),
        (ARMS | {"arm_reach": BOXES[::-1]}, "in arm_reach of left"),
        (ARMS | {"max_depth": 50}, "max_depth must be from"),
    ],
)
def test_bad_names_and_boxes_are_refused(values, words):
    with pytest.raises(InputError, match=words):
        Settings(**values)
