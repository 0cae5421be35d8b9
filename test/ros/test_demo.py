import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import cKDTree

from support.commands import json_lines, run
from support.recordings import ONE_VIEW, write_folder


def demo(tmp_path, *arguments):
    command = [sys.executable, "-m", "tea_perception.ros.demo", *arguments, "--json", "heard.json"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=180, check=False
    )
    assert done.returncode == 0, done.stderr
    assert Image.open(tmp_path / "out" / "demo.jpg").size == (1280, 720)
    return done.stdout, [line for line in json_lines(tmp_path / "heard.json") if line["picks"]]


def test_the_plain_demo_prints_picks_with_their_simulated_errors(ros, tmp_path):
    printed, lists = demo(tmp_path)
    assert "cut (simulated)" in printed and "Good cuts" in printed
    assert lists[-1]["frame_id"] == "world"
    ids = {pick["id"] for each in lists for pick in each["picks"]}
    assert len(ids) >= 30 and all(f"{name} " in printed for name in ids)


@pytest.mark.parametrize("real", [False, True], ids=["simulated", "real"])
def test_a_repeated_frame_gives_the_picks_of_pick_untracked(
    ros, tmp_path, row_frame, request, real
):
    folder = tmp_path / "a: b"
    folder = (
        request.getfixturevalue("real_data") / "tea-rgbd"
        if real
        else write_folder(folder, [row_frame])
    )
    (bold := tmp_path / "bold.yaml").write_text(f"min_good_cut: {ONE_VIEW.min_good_cut}")
    run("pick", folder, "--untracked", "--params", bold, "--json", tmp_path / "offline.json")
    offline = [pick["position"] for pick in json_lines(tmp_path / "offline.json")[0]["picks"]]
    _, lists = demo(tmp_path, folder, f"--min-good-cut={ONE_VIEW.min_good_cut}")
    heard = [pick["position"] for pick in lists[-1]["picks"]]
    assert len(heard) == len(offline) >= 8
    assert np.max(cKDTree(offline).query(heard)[0]) < 0.0005
