"""No command loses what it reads, or leaves anything half done."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from support.commands import json_lines, refusal, run
from support.recordings import records, write_folder
from support.scenes import view
from tea_perception.models.catalogue import SHIPPED_ONNX
from tea_perception.sources.bag_writer import write_messages
from tea_perception.sources.opening import BUNDLED


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_messages(folder / "row" / "bag", records([view()]))
    shutil.copy(BUNDLED / "truth.json", folder / "row")
    write_folder(folder / "frames", [view()])
    shutil.copytree(folder / "frames" / "color", folder / "photos")
    (folder / "photos" / "000.json").write_text("corrected")
    shutil.copy(SHIPPED_ONNX, folder / "own.onnx")
    (folder / "params.yaml").write_text("model: own.onnx")
    (folder / "linked").mkdir()
    (folder / "linked" / "bag").symlink_to(folder / "row" / "bag")
    (folder / "alias.json").symlink_to(folder / "row" / "bag" / "bag.mcap")
    return folder


@pytest.mark.parametrize(
    "line",
    [
        "pick row/bag --json row/bag/bag.mcap",
        "pick row --json row/bag/metadata.yaml",
        "pick row --json row/truth.json",
        "pick row --json alias.json",
        "pick linked --json row/bag/bag.mcap",
        "pick row --model own.onnx --json own.onnx",
        "pick row --params params.yaml --json own.onnx",
        "pick row --params params.yaml --json params.yaml",
        "pick frames --json frames/depth/000.png",
        "pick frames --draw frames/color",
        "benchmark frames --json frames/camera_info.yaml",
        "score row/truth.json --json row/bag/bag.mcap",
        "detect photos --json photos/000.png",
        "detect photos --json photos/000.json",
        "evaluate --data photos --model own.onnx --json own.onnx",
        "calibrate own.onnx own.onnx row",
        "prelabel frames frames/color",
    ],
)
def test_no_command_writes_over_an_input(inputs, monkeypatch, capsys, line):
    def state():
        return {p: (p.stat().st_ino, p.stat().st_mtime_ns) for p in inputs.rglob("*")}

    monkeypatch.chdir(inputs)
    before = state()
    assert "write elsewhere" in refusal(capsys, *line.split())
    assert state() == before


def test_results_may_be_kept_beside_a_recording_and_written_again(tmp_path):
    (write_folder(tmp_path, [view()]) / "picks.json").write_text("old")
    run("pick", tmp_path, "--untracked", "--json", tmp_path / "picks.json")
    assert [line["stamp"] for line in json_lines(tmp_path / "picks.json")] == [0]


def test_sigterm_leaves_no_scratch_file(tmp_path):
    # Reading a pipe that nobody writes to holds the command with its output open.
    os.mkfifo(photograph := tmp_path / "a.png")
    (out := tmp_path / "out").mkdir()
    command = [sys.executable, "-m", "tea_perception", "detect", photograph, "--json", out / "a"]
    with subprocess.Popen(command) as process:
        while not any(out.iterdir()) and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert not any(out.iterdir())
