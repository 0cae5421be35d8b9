"""`calibrate`, and what becomes of a calibration afterwards."""

import shutil
from dataclasses import replace

import pytest

torch = pytest.importorskip("torch")

from safetensors.torch import load_file

from support.commands import json_lines, refusal, run
from support.recordings import PLAIN_ROW
from tea_perception.detection.detector import Detector
from tea_perception.models.calibration import UNFITTED
from tea_perception.models.catalogue import SHIPPED_ONNX, SHIPPED_WEIGHTS
from tea_perception.training.export import copy_described

OVERCONFIDENT = replace(
    UNFITTED, inflation=0.3, floor_mm=0.1, chance={"bias": 3.0, "geometry": 1.0}
)


def scored(model):
    run("score", PLAIN_ROW, "--model", model, "--json", model.with_suffix(".json"))
    return json_lines(model.with_suffix(".json"))[0]


def test_an_overconfident_model_gets_an_honest_score_and_ellipsoid(tmp_path, detector, capsys):
    rash, fitted = tmp_path / "rash.onnx", tmp_path / "fitted.onnx"
    copy_described(SHIPPED_ONNX, rash, replace(detector.info, calibration=OVERCONFIDENT))
    run("calibrate", rash, fitted, PLAIN_ROW)
    (row,) = (
        line for line in capsys.readouterr().out.splitlines() if line.startswith("Good cuts  ")
    )
    before, after = (scored(model) for model in (rash, fitted))
    assert before["mean_score"] - before["good_cuts"] > 0.2 and before["inside_95"] < 0.5
    assert abs(after["mean_score"] - after["good_cuts"]) < 0.12 and after["inside_95"] > 0.9
    assert row.split()[-2:] == [f"{each['good_cuts']:.1%}" for each in (before, after)]


def test_frames_that_are_not_searched_do_not_upset_the_fit(tmp_path):
    (tmp_path / "slow.yaml").write_text("search_period: 0.15")
    run(
        "calibrate",
        SHIPPED_ONNX,
        tmp_path / "m.onnx",
        PLAIN_ROW,
        "--params",
        tmp_path / "slow.yaml",
    )
    assert scored(tmp_path / "m.onnx")["good_cuts"] > 0.8


def test_a_calibration_leaves_the_weights_alone_and_survives_export(tmp_path, detector):
    rash, fitted = tmp_path / "rash.safetensors", tmp_path / "fitted.safetensors"
    copy_described(SHIPPED_WEIGHTS, rash, replace(detector.info, calibration=OVERCONFIDENT))
    run("calibrate", rash, fitted, PLAIN_ROW)
    run("export", fitted, tmp_path / "fitted.onnx")
    torch.testing.assert_close(load_file(fitted), load_file(SHIPPED_WEIGHTS), rtol=0, atol=0)
    info = Detector(tmp_path / "fitted.onnx").info
    assert info == Detector(fitted).info
    assert "simulated shoots" in info.describe()


def test_a_model_without_a_calibration_says_so(tmp_path, detector, capsys, caplog):
    model = tmp_path / "new.onnx"
    copy_described(SHIPPED_ONNX, model, replace(detector.info, calibration=None))
    run("models", model)
    assert "not calibrated" in capsys.readouterr().out
    run("benchmark", "--frames", 1, "--model", model)
    assert caplog.text.count("tea-perception calibrate") == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["m.onnx", PLAIN_ROW], "would be overwritten"),
        (["out.safetensors", PLAIN_ROW], "must end in .onnx"),
        (["out.onnx", PLAIN_ROW, PLAIN_ROW / "bag"], "has no truth.json"),
        (["out.onnx", PLAIN_ROW, "--params", "near.yaml"], "finds true shoots only"),
    ],
)
def test_bad_input_gives_one_clear_line_and_no_file(
    tmp_path, monkeypatch, capsys, arguments, words
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SHIPPED_ONNX, "m.onnx")
    (tmp_path / "near.yaml").write_text("max_depth: 0.1")
    assert words in refusal(capsys, "calibrate", "m.onnx", *arguments)
    assert not list(tmp_path.glob("out*"))
