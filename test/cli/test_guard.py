"""No command loses what it reads, or leaves anything half done."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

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
    (folder / "row" / "cuts.jsonl").write_text('{"stamp": 1, "frame_id": "world", "picks": []}\n')
    (folder / "picks.jsonl").write_text('{"stamp": 1, "picks": [], "candidates": []}\n')
    (folder / "coco.json").write_text('{"images": [], "annotations": [], "categories": []}')
    (folder / "labelme.json").write_text('{\n  "shapes": []\n}')
    (folder / "no_shoots.txt").touch()
    (folder / "alias.onnx").symlink_to(folder / "coco.json")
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
        "review photos photos",
        "review photos photos/judged",
        "review frames/color frames",
        "review frames/color photos --port 0",
        "score row --json row/cuts.jsonl",
        "score row/truth.json picks.jsonl --json row/cuts.jsonl",
        "score row --json picks.jsonl",
        "pick frames --json row/cuts.jsonl",
        "pick frames --json row/truth.json",
        "harvest new --json new/cuts.jsonl",
        "harvest new --json labelme.json",
        "detect photos --json coco.json",
        "detect photos --json no_shoots.txt",
        "benchmark frames --json labelme.json",
        "evaluate --data photos --json coco.json",
        "calibrate own.onnx alias.onnx row",
    ],
)
def test_no_command_writes_over_an_input_or_labels(inputs, monkeypatch, capsys, line):
    def state():
        return {p: (p.stat().st_ino, p.stat().st_mtime_ns) for p in inputs.rglob("*")}

    monkeypatch.chdir(inputs)
    before = state()
    assert "write elsewhere" in refusal(capsys, *line.split())
    assert state() == before


@pytest.mark.parametrize(
    "line",
    [
        "pick frames --untracked",
        "detect frames/color",
        "benchmark frames --frames 1",
        "score row picks.jsonl",
    ],
)
def test_an_empty_file_or_an_earlier_result_is_replaced(inputs, tmp_path, monkeypatch, line):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "copy"))
    Path("picks.jsonl").write_text('{"stamp": 1, "frame_id": "world", "picks": []}')
    (result := Path("frames", "result.json")).touch()
    run(*line.split(), "--json", result)
    result.write_text(result.read_text() * 2)
    run(*line.split(), "--json", result)
    assert len(json_lines(result)) == 1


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
