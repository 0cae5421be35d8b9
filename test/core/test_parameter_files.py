"""A parameter file gives what ROS would give the node. The values are those of Jazzy's rclpy."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tea_perception import InputError, Settings
from tea_perception.core.options import updated
from tea_perception.core.parameter_files import read_parameters


def section(name, values):
    return f"{name}:\n  ros__parameters: {{{values}}}\n"


def read(folder, text):
    (folder / "params.yaml").write_text(text)
    return read_parameters(folder / "params.yaml", "picking_node", ["a", "b"])


CASES = [
    ("a: 2e-3\nb: [-.5, 1E2]", {"a": 0.002, "b": [-0.5, 100]}),
    (section("/**", "a: 1-1, b: '2e3'"), {"a": "1-1", "b": "2e3"}),
    (
        section(
            "/picking_node",
            "a: 1, use_sim_time: false, start_type_description_service: true, "
            "qos_overrides: {/tf: {subscription: {depth: 100}}}",
        )
        + "\n---\n",
        {"a": 1},
    ),
    (section("/**", "a: 1, b: 1") + section("/**", "b: 2"), {"a": 1, "b": 2}),
    (section("picking_node", "a: 1") + section("/**", "a: 2"), {"a": 2}),
    (section("/**", "a: 1") + section("picking_node", "a: 2") + section("/**", "a: 3"), {"a": 2}),
    (section("/left/**", "a: 1") + section("/**/picking_node", "b: 2"), {"a": 1, "b": 2}),
    ("farm:\n left:\n  picking_node:\n   ros__parameters: {a: 1}", {"a": 1}),
    (section("planner", "speed: 3") + section("/**", "a: 1"), {"a": 1}),
]


@pytest.mark.parametrize(("text", "wanted"), CASES)
def test_a_file_gives_what_the_node_would_get(tmp_path, text, wanted):
    assert read(tmp_path, text) == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (section("/left/**", "a: 1") + section("/right/**", "b: 1"), "several.*/left/.*/right/"),
        (section("/left/**", "a: 1") + section("picking_node", "b: 1"), "several"),
        (section("/**", "a: 1") + section("picking-node", "b: 1"), "letters.*picking-node"),
        (section("/**", "a: 1") + section("piking_node", "b: 1"), "piking_node.*misspelt"),
        (section("planner", "a: 1"), "only for /planner"),
        ("/**:\n  ros_parameters: {a: 1}", "ros_parameters/a is not under"),
        ("a: 1\n---\nb: 1", "2 documents"),
        ("a: &loop {b: *loop}", "nested too deeply"),
    ],
)
def test_a_file_that_could_mean_several_things_is_named(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


def test_our_parameters_under_another_name_are_pointed_out(tmp_path, caplog):
    assert read(tmp_path, section("/**", "a: 1") + section("picker", "b: 1")) == {"a": 1}
    assert "/picker are not used" in caplog.text


def test_a_truth_value_will_do_for_a_choice_that_is_named_so():
    assert updated(Settings(), {"rectified": True}).rectified == "true"


@given(st.sampled_from(CASES), st.floats(0, 1), st.sampled_from([*":[{*&-\n(", "? ", "<<: ", "!!"]))
def test_a_damaged_file_gives_parameters_or_a_clear_error(tmp_path_factory, case, at, noise):
    at = int(at * len(case[0]))
    with suppress(InputError):
        values = read(tmp_path_factory.mktemp("file"), case[0][:at] + noise + case[0][at:])
        assert "ros__parameters" not in values
