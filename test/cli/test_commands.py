from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import cKDTree

from support.commands import json_lines, refusal, run
from support.recordings import ONE_VIEW, PLAIN_ROW, records, write_folder, write_ros1, write_sqlite
from tea_perception import Pipeline, open_source
from tea_perception.cli import main
from tea_perception.sources.bag_writer import write_messages


def test_detect_gives_a_turned_photograph_the_detections_of_an_upright_one(tmp_path, row_frame):
    (photos := tmp_path / "茶 园").mkdir()
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(row_frame.rgb).save(photos / "a.png", compress_level=1)
    Image.fromarray(np.rot90(row_frame.rgb)).save(photos / "芽 b.JPG", "PNG", exif=exif)
    run("detect", photos, "--json", tmp_path / "out.json", "--draw", tmp_path / "drawn")

    upright, turned = json_lines(tmp_path / "out.json")
    assert turned["image"].endswith("芽 b.JPG")
    assert turned["detections"] == upright["detections"]
    assert len(upright["detections"]) > 20
    for detection in upright["detections"]:
        assert len(detection["nodes"]) == ("1", "1-1", "1-2", "1-3").index(detection["grade"]) + 1
    assert Image.open(tmp_path / "drawn" / "芽 b.jpg").size == (1280, 720)


def test_one_unreadable_photograph_loses_none_of_the_others(tmp_path, capsys):
    (tmp_path / "a.jpg").write_text("not a picture")
    Image.new("RGB", (64, 64)).save(tmp_path / "b.jpg")
    assert main(["detect", str(tmp_path), "--json", str(tmp_path / "out.json")]) == 1
    assert "a.jpg" in capsys.readouterr().err
    assert [line["image"][-5:] for line in json_lines(tmp_path / "out.json")] == ["b.jpg"]


def test_one_frame_gives_the_same_picks_from_every_container(tmp_path, row_frame):
    write_folder(tmp_path / "folder", [row_frame])
    write_messages(tmp_path / "mcap", records([row_frame], float_depth=True))
    write_sqlite(tmp_path / "sqlite", records([row_frame]))
    write_ros1(tmp_path / "one.bag", records([row_frame]))
    (bold := tmp_path / "bold.yaml").write_text(f"min_good_cut: {ONE_VIEW.min_good_cut}")
    wanted = [pick.position for pick in Pipeline(ONE_VIEW, tracked=False).process(row_frame).picks]
    assert len(wanted) >= 8
    for name in "folder", "mcap", "sqlite", "one.bag":
        flags = "--untracked", "--params", bold, "--json", tmp_path / "picks.json"
        run("pick", tmp_path / name, *flags)
        (line,) = json_lines(tmp_path / "picks.json")
        np.testing.assert_allclose([p["position"] for p in line["picks"]], wanted, atol=1e-5)


def test_pick_writes_the_same_bytes_in_every_run(tmp_path, row_frame):
    folder = write_folder(tmp_path / "folder", [row_frame])
    for name in "ab":
        run("pick", folder, "--untracked", "--json", tmp_path / name)
    assert json_lines(tmp_path / "a")[0]["picks"]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_the_shipped_model_picks_a_plain_row_well(tmp_path):
    run("pick", PLAIN_ROW, "--target-frame", "world", "--json", tmp_path / "picks.json")
    run("score", PLAIN_ROW, tmp_path / "picks.json", "--json", tmp_path / "score.json")
    (figures,) = json_lines(tmp_path / "score.json")
    assert figures["good_cuts"] > 0.75
    assert figures["yield_share"] > 0.18
    assert figures["along_median_mm"] < 3
    assert figures["inside_95"] > 0.85


def test_picks_on_a_real_bush_lie_on_its_surface(real_data):
    (frame,) = open_source(real_data / "tea-rgbd")
    picks = Pipeline(ONE_VIEW, tracked=False).process(frame).picks
    known = frame.depth_m > 0
    surface = cKDTree(
        frame.camera.deproject(frame.camera.pixel_grid()[known], frame.depth_m[known])
    )
    assert len(picks) >= 8
    assert np.mean(surface.query([pick.position for pick in picks])[0] < 0.01) >= 0.9


def test_benchmark_reports_every_stage(tmp_path):
    run("benchmark", PLAIN_ROW, "--frames", 3, "--json", tmp_path / "times.json")
    (report,) = json_lines(tmp_path / "times.json")
    assert {"network", "locate", "track", "choose", "total"} <= report["stages_ms"].keys()
    assert report["frames"] == 3 and report["picks"] > 0


def test_benchmark_counts_no_network_for_a_frame_that_is_not_searched(tmp_path):
    (tmp_path / "p.yaml").write_text("{target_frame: world, search_period: 0.15}")
    flags = "--frames", 4, "--params", tmp_path / "p.yaml", "--json", tmp_path / "out"
    run("benchmark", PLAIN_ROW, *flags)
    (report,) = json_lines(tmp_path / "out")
    assert (report["frames"], report["searched"]) == (4, 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["detect", "missing.jpg"], "missing.jpg does not exist"),
        (["detect", "a.png", "--threshold", "7"], "threshold must be from 0 to 1"),
        (["detect", "a.png", "--json", "a.png"], "would be overwritten"),
        (["detect", "a.png", "--draw", "."], "another folder"),
        (["pick", "."], "neither a bag"),
        (["pick", "a.png"], "not a readable bag"),
        (["pick", PLAIN_ROW, "--target-frame", "odom"], "'odom'"),
        (["pick", PLAIN_ROW, "--params", "missing.yaml"], "missing.yaml does not exist"),
    ],
)
def test_bad_input_gives_one_clear_line(tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (8, 8)).save("a.png")
    assert words in refusal(capsys, *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_models_says_of_a_checkpoint_that_it_is_one(capsys):
    pytest.importorskip("torch")
    run("models", Path(__file__).parents[1] / "stored" / "checkpoint.safetensors")
    assert "a training checkpoint" in capsys.readouterr().out
