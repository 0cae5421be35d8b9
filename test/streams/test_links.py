"""Transforms that contradict themselves, with each intake."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tea_perception import InputError, Pose
from tea_perception.streams import encoding
from tea_perception.streams.intake import BuiltinIntake
from tea_perception.streams.links.checked import CheckedTransforms

SPEED = 0.12
WALL_S = 1.7e9


def link(stamp_s, parent, child, x=0.0, y=0.0, degrees=0.0, scale=1.0):
    pose = Pose(Rotation.from_euler("z", degrees, degrees=True).as_matrix(), np.array([x, y, 0.0]))
    message = encoding.transforms(round((100 + stamp_s) * 1e9), parent, child, pose)
    transform = message.transforms[0].transform
    transform.rotation = replace(transform.rotation, w=transform.rotation.w * scale)
    return message


def travel(step_s=0.02, start_s=-0.51, parent="world", late_s=0.0, **error):
    """Return (arrival, whether static, message) for an arm that slides along x."""
    times = np.arange(start_s, 2, step_s)
    return [(t, False, link(t + late_s, parent, "arm", SPEED * t, **error)) for t in times]


def mount(arrival_s=-1.0, parent="arm", **error):
    return [(arrival_s, True, link(arrival_s, parent, "camera", **error))]


def stale(period_s):
    times = np.arange(-0.51, 2, 0.02)
    return [(t, False, link(t, "world", "arm", SPEED * (t - t % period_s))) for t in times]


@pytest.fixture(params=["builtin", "stock"])
def play(request):
    """Gives the camera's error in mm, or else the refusal, for an image every 0.1 s."""
    intake, convert = BuiltinIntake, lambda message: message
    if request.param == "stock":
        for name in "message_filters", "cv_bridge", "tf2_ros":
            pytest.importorskip(name, reason=f"the stock intake needs a full ROS 2, for {name}")
        from tea_perception.ros.common.conversion import from_rosbags
        from tea_perception.ros.picking.stock_intake import StockIntake

        intake, convert = StockIntake, from_rosbags

    def play(events):
        transforms, answers = CheckedTransforms(intake()), []
        events = sorted(events, key=lambda event: event[0])
        for image_s in np.arange(15) / 10:
            while events and events[0][0] < image_s + 0.03:
                _, static, message = events.pop(0)
                transforms.add(convert(message).transforms[0], static=static)
            transforms.note_image(stamp_ns := round((100 + image_s) * 1e9))
            try:
                place = transforms.lookup("world", "camera", stamp_ns).translation
                answers.append(round(1000 * np.hypot(place[0] - SPEED * image_s, place[1]), 3))
            except InputError as error:
                answers.append(str(error))
        return answers

    return play


FAULTS = {
    "two static parents": (mount(-0.9, "driver"), "'camera' has two parents, 'arm' and 'driver'"),
    "a second parent, later": (mount(0.5, "driver"), "'camera' has two parents"),
    "two moving parents": (travel(0.1, -0.5, "odom"), "'arm' has two parents on /tf, 'odom'"),
    "a static and a moving parent": ([(-1, True, link(-1, "map", "arm"))], "'arm' has two parents"),
    "static and moving": ([(-1, True, link(-1, "world", "arm"))], "/tf_static and on /tf"),
    "two latched values": (mount(-0.9, y=0.015), "'camera' has two sources .* by 15 mm"),
    "statics that take turns": (
        [event for n in range(2, 8) for event in mount(n / 5, y=0.015 * (n % 2))],
        "'camera' has two sources",
    ),
    "two sources": (travel(0.02, -0.5, y=0.008), "'arm' jumps back and forth by 8 mm"),
    "a slower source": (travel(0.2, -0.5, y=0.015), "'arm' jumps back and forth by 15 mm"),
    "the same stamps": (travel(y=0.015), "'arm' jumps back and forth"),
    "a turned source": (travel(0.1, -0.5, degrees=3), "'arm' jumps back and forth"),
    "a source that stands": (
        [(t, False, link(t, "world", "arm")) for t in np.arange(20) / 10],
        "'arm' jumps back and forth",
    ),
    "two clocks": (travel(0.1, late_s=WALL_S), "'arm' is stamped by two clocks.*use_sim_time"),
    "no rotation": (mount(0.5, scale=0), "'camera' is invalid.*unit quaternion"),
    "not a number": (mount(-0.9, y=np.nan), "'camera' is invalid.*finite"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_second_account_of_a_link_is_named(play, fault):
    events, words = FAULTS[fault]
    assert all(re.search(words, str(each)) for each in play(mount() + travel() + events)[9:])


@pytest.mark.parametrize(
    ("events", "words"),
    [
        (stale(0.1), "'arm' repeats stale values"),
        (stale(0.3), "'arm' repeats stale values"),
        (travel(scale=0.5), "'arm' is invalid"),
        (travel()[:30] + travel(scale=np.nan)[30:], "'arm' is invalid"),
        (travel(late_s=WALL_S), "use_sim_time"),
    ],
)
def test_a_links_only_source_is_named_when_it_is_wrong(play, events, words):
    assert all(words in str(answer) for answer in play(mount() + events)[3:])


HARMLESS = {
    "another link on two clocks": [
        (n / 20, False, link(n / 20 + WALL_S * (n % 2), "arm", "wheel")) for n in range(40)
    ],
    "another link with two parents": [(0, True, link(0, p, "tool")) for p in ("arm", "world")],
    "a link above the target": [(0, True, link(0, "map", "world", x)) for x in (0, 1, np.nan)],
    "a second source that agrees": travel(0.1, -0.5),
    "a static link on /tf too": [(n / 50, False, link(n / 50, "arm", "camera")) for n in range(99)],
    "a static link sent again": mount(0.5),
    "one invalid transform": travel(scale=np.nan)[40:41],
    "a quaternion of few digits": mount(-0.9, scale=0.992),
    "one stamp far ahead": [(-0.3, False, link(WALL_S, "world", "arm"))],
}


@pytest.mark.parametrize("case", HARMLESS)
def test_what_does_not_misplace_the_camera_costs_no_image(play, case):
    assert play(mount() + travel() + HARMLESS[case]) == [0] * 15


def test_a_static_transform_holds_from_when_it_arrives(play, caplog):
    assert play(mount() + travel() + mount(0.55, y=0.02)) == [0] * 6 + [20] * 9
    assert caplog.text.count("'camera' changed by 20 mm") == 1


def test_a_contradiction_that_ends_is_forgotten(play):
    answers = play(mount() + travel() + travel(0.02, -0.5, y=0.015)[:30])
    assert "two sources" in answers[0] and answers[-3:] == [0] * 3


@pytest.mark.parametrize("step_s", [0.005, 0.025])
@pytest.mark.parametrize("noise_m", [0.001, 0.002, 0.01])
def test_noise_is_not_taken_for_a_second_source(play, step_s, noise_m):
    rng = np.random.default_rng(0)
    noisy = [
        (t, False, link(t, "world", "arm", *rng.normal((SPEED * t, 0), noise_m)))
        for t in np.arange(-0.1, 1.5, step_s)
    ]
    assert max(play(mount() + noisy)) < 5000 * noise_m
