from dataclasses import replace
from pathlib import Path

import pytest

from tea_perception import InputError, Settings


def load(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    return Settings.load(tmp_path / "params.yaml")


def test_the_shipped_file_holds_the_defaults():
    shipped = Settings.load(Path(__file__).parents[1] / "config" / "picking.yaml")
    assert shipped == replace(Settings(), intake="stock")


@pytest.mark.parametrize(
    "text",
    [
        "pick_standard: 1\nmax_depth: 2",
        "/**:\n  ros__parameters: {pick_standard: '1', max_depth: 2.0, use_sim_time: true}",
        "left:\n  picking_node:\n    ros__parameters: {pick_standard: 1, max_depth: 2}\n"
        "planner:\n  ros__parameters: {speed: 3}",
    ],
)
def test_every_form_of_parameter_file_reads_the_same(tmp_path, text):
    assert load(tmp_path, text) == Settings(pick_standard="1", max_depth=2.0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max_dept: 1", "did you mean 'max_depth'"),
        ("cut_offset: 3", "from 0 to 0.05"),
        ("cut_offset: .nan", "from 0 to 0.05"),
        ("confirm_frames: yes", "type int"),
        ("reach_min: [0, 0]", "3 numbers"),
        ("reach_min: [0, 0, 1]\nreach_max: [1, 1, 0]", "on every axis"),
        ("- a", "name: value"),
    ],
)
def test_a_bad_parameter_is_refused_with_the_reason(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        load(tmp_path, text)
