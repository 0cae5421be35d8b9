"""From a recording to a model of one's own, through the command line."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from safetensors.torch import load_file

from support.commands import json_lines, refusal, run
from support.recordings import PLAIN_ROW
from tea_perception import Pipeline, Settings
from tea_perception.cli import main
from tea_perception.core.reader_config import ReaderConfig
from tea_perception.detection.detector import Detector
from tea_perception.evaluation.mistakes import pair_boxes
from tea_perception.models.stock_calibrations import stock_calibration
from tea_perception.training import loop
from tea_perception.training.run_folder import Checkpoint

SMALL = ("--batch", 2, "--crop", 96)
BOTH = (*SMALL, "--windows", 4)
TINY = ("--preset", "scratch", "--width", 0.125, *SMALL)
STATEFUL = ("--network", "bkw-yolov8s", *TINY)
"""Its temperature, and its loss's running mean, must be resumed too."""


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    folder = tmp_path_factory.mktemp("garden")
    run("prelabel", PLAIN_ROW, folder, "--every", 0.3)
    for path in folder.glob("*.json"):
        content = json.loads(path.read_text())
        boxes = [shape for shape in content["shapes"] if shape["shape_type"] != "point"]
        path.write_text(json.dumps(content | {"shapes": boxes}))
    return folder


def test_fine_tuning_on_boxes_alone_keeps_the_cuts(garden, tmp_path, detector, row_frame, capsys):
    run("train", "--data", garden, "--out", tmp_path / "run", "--steps", 20, "--batch", 8)
    assert " of 1-3" in capsys.readouterr().out
    run("export", tmp_path / "run" / "model.safetensors", tmp_path / "own.onnx", "--data", garden)
    run(
        "evaluate",
        "--data",
        garden,
        "--model",
        tmp_path / "own.onnx",
        "--threshold",
        detector.info.threshold,
        "--json",
        tmp_path / "e.json",
        "--draw",
        tmp_path,
    )

    (figures,) = json_lines(tmp_path / "e.json")
    own = Detector(tmp_path / "own.onnx")
    assert own.info.threshold == pytest.approx(figures["best_threshold"])
    assert own.info.calibration == detector.info.calibration
    assert figures["ungraded"]["ap"] > 0.7
    assert {"confusion.png", "mistakes.jpg", "precision_recall.png"} <= {
        p.name for p in tmp_path.iterdir()
    }
    before, after = detector(row_frame.rgb), own(row_frame.rgb)
    old, new = pair_boxes(before.xyxy, after.xyxy)
    moved_px = np.linalg.norm(before.keypoints.xy[old, 1] - after.keypoints.xy[new, 1], axis=1)
    assert np.median(moved_px) < 3
    assert (
        Pipeline(Settings(model=str(tmp_path / "own.onnx")), tracked=False).process(row_frame).picks
    )


@pytest.mark.parametrize(
    "recipe",
    [TINY, BOTH, (*TINY, "--optimiser", "sgd"), (*STATEFUL, "--optimiser", "adamw")],
    ids=["new", "tuned", "sgd", "stateful"],
)
def test_an_interrupted_run_resumes_to_the_same_weights(
    garden, tmp_path, monkeypatch, capsys, recipe
):
    run("train", "--data", garden, "--out", tmp_path / "whole", "--steps", 4, *recipe)
    learn = loop._Run._learn

    def interrupted(self, loss):
        if self.step == 1:
            os.kill(os.getpid(), signal.SIGINT)
        learn(self, loss)

    with monkeypatch.context() as patch:
        patch.setattr(loop._Run, "_learn", interrupted)
        words = "train", "--data", garden, "--out", tmp_path / "broken", "--steps", 4, *recipe
        assert main([str(word) for word in words]) == 128 + signal.SIGINT
    assert f"train --resume {tmp_path / 'broken'}" in capsys.readouterr().out
    assert Checkpoint.read(tmp_path / "broken").step == 2
    run("train", "--resume", tmp_path / "broken")
    whole, resumed = (load_file(tmp_path / n / "model.safetensors") for n in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_a_checkpoint_written_by_the_first_release_resumes(garden, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(garden, "garden")
    stored = Checkpoint.read(shutil.copytree(Path(__file__).parents[1] / "stored", Path("run")))
    run("train", "--resume", "run")
    resumed = Checkpoint.read(Path("run"))
    assert (stored.step, resumed.step, resumed.info) == (2, 4, stored.info)
    assert resumed.info.calibration == stock_calibration(has_reader=False)
    assert resumed.parts["optimiser"].keys() == stored.parts["optimiser"].keys()
    assert resumed.parts["optimiser"]["adamw.0.step"] == 4


@pytest.fixture(scope="module")
def stream(tmp_path_factory):
    pytest.importorskip("embreex")
    run("simulate", folder := tmp_path_factory.mktemp("stream"), "--images", 2, "--stream")
    return folder


def test_a_new_reader_needs_simulated_images_and_a_new_calibration(
    garden, stream, tmp_path, capsys
):
    words = "train", "--data", garden, "--minutes", 0.005, *BOTH, "--reader", 0.25
    assert "simulated" in refusal(capsys, *words, "--out", tmp_path / "a")
    run(*words, "--stream", stream, "--out", tmp_path / "b")
    saved = Checkpoint.read(tmp_path / "b")
    assert saved.seconds >= 0.3 and "memory" not in saved.parts
    assert saved.info.calibration is None and saved.info.reader == ReaderConfig.of_width(0.25)


@pytest.mark.parametrize("alone", ["reader", "detector"])
def test_one_network_trains_and_the_other_stays_as_it_was(garden, stream, tmp_path, alone):
    run("train", "--stream", stream, "--out", tmp_path / "a", "--steps", 1, *BOTH, "--reader", 0.25)
    first = tmp_path / "a" / "model.safetensors"
    resting = "--batch" if alone == "reader" else "--windows"
    words = "--from", first, "--steps", 2, *BOTH, resting, 0
    run("train", "--data", garden, "--stream", stream, "--out", tmp_path / "b", *words)
    before, after = load_file(first), load_file(tmp_path / "b" / "model.safetensors")
    changed = {name.startswith("reader.") for name in before if (before[name] != after[name]).any()}
    assert changed == {alone == "reader"}


def test_a_new_run_never_overwrites_an_old_one(garden, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        run("train", "--data", garden, "--steps", 1, *TINY)
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == ["001", "002"]
    assert "--resume" in refusal(capsys, "train", "--data", garden, "--out", "runs/001")


def test_the_base_model_trains_exports_and_hides_its_untaught_heads(
    garden, tmp_path, row_frame, capsys
):
    model = tmp_path / "base.onnx"
    run(
        "train",
        "--data",
        garden,
        "--out",
        tmp_path / "run",
        "--preset",
        "paper-base",
        "--epochs",
        2,
        "--width",
        0.125,
        *SMALL,
    )
    run("export", tmp_path / "run" / "model.safetensors", model)
    run("models", model)
    assert "CBAM at none, spp" in capsys.readouterr().out
    shoots = Detector(model)(row_frame.rgb[:64, :64], 0.001, scale=1)
    assert len(shoots) and shoots.keypoints is None and shoots.mask is None
    assert Detector(model).info.calibration is None
    assert "never taught" in refusal(capsys, "pick", PLAIN_ROW, "--model", model)


@pytest.mark.parametrize("recipe", [TINY, STATEFUL], ids=["shoots", "stateful"])
def test_two_processes_train_together_under_torchrun(garden, tmp_path, recipe):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    command += ["--master-addr", "127.0.0.1", "--master-port", port, "-m", "tea_perception"]
    command += ["train", "--data", garden, "--out", tmp_path / "run", "--steps", 3, *recipe]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run(list(map(str, command)), env=environment, timeout=180, check=True)
    assert Checkpoint.read(tmp_path / "run").step == 3
