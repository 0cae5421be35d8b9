"""From photographs and videos to labels that a person can correct, and back."""

import json
import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from support.commands import json_lines, refusal, run
from tea_perception.cli import main
from tea_perception.frames.video_files import read_video
from tea_perception.labels.formats import labelme
from tea_perception.labels.proposals import most_useful


def photographs(folder, **pictures):
    folder.mkdir()
    for stem, rgb in pictures.items():
        Image.fromarray(rgb).save(folder / f"{stem}.png", compress_level=1)
    return folder


def plain(*rgb):
    return np.full((32, 320, 3), rgb, np.uint8)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_labels_left_as_they_are_score_perfectly_and_moved_points_badly(tmp_path, row_frame):
    pytest.importorskip("pycocotools")

    def scored(*flags):
        run("evaluate", "--data", tmp_path / "set", "--json", tmp_path / "e.json", *flags)
        return json_lines(tmp_path / "e.json")[0]

    run("prelabel", photographs(tmp_path / "in", a=row_frame.rgb), tmp_path / "set")
    figures = scored()
    assert figures["mean_ap"] == pytest.approx(1)
    assert figures["accuracy"] == figures["ungraded"]["precision"] == 1
    assert figures["leaves"]["right"] == figures["ungraded"]["labels"]
    assert {"tip", "bud_base", "cut"} <= figures["points"].keys()
    assert {(f["right"], f["median_px"]) for f in figures["points"].values()} == {(1, 0)}

    content = json.loads((path := tmp_path / "set" / "a.json").read_text())
    assert all("model-labelled" in shape["description"] for shape in content["shapes"])
    boxes = {s["group_id"]: s["points"] for s in content["shapes"] if len(s["points"]) == 2}
    for shape in content["shapes"]:
        if shape["shape_type"] == "point":
            corners = np.array(boxes[shape["group_id"]])
            furthest = np.linalg.norm(corners - shape["points"], axis=1).argmax()
            shape["points"] = [(0.85 * corners[furthest] + 0.15 * corners[1 - furthest]).tolist()]
    path.write_text(json.dumps(content))
    moved = scored()
    assert moved["mean_ap"] == figures["mean_ap"]
    assert {f["right"] for f in moved["points"].values()} == {0}


def test_a_set_grows_without_a_change_to_what_it_holds(tmp_path):
    run("prelabel", photographs(tmp_path / "monday", a=plain(9, 9, 9)), out := tmp_path / "set")
    (out / "a.json").write_text("corrected")
    run("prelabel", photographs(tmp_path / "more", A=plain(0, 99, 0), b=plain(9, 9, 9)), out)
    assert names(out) == ["A_2.json", "A_2.png", "a.json", "a.png"]
    assert (out / "a.json").read_text() == "corrected"
    assert json.loads((out / "A_2.json").read_text())["imagePath"] == "A_2.png"


def test_a_view_unlike_the_set_and_the_others_is_taken_first(tmp_path):
    run("prelabel", photographs(tmp_path / "old", a=plain(0, 99, 0)), out := tmp_path / "set")
    views = {
        "b": plain(1, 99, 0),
        "c": plain(200, 0, 0),
        "d": plain(201, 0, 0),
        "e": plain(0, 0, 200),
    }
    run("prelabel", photographs(tmp_path / "new", **views), out, "--most", 2)
    assert [path.stem for path in sorted(out.glob("*.png"))] in (["a", "c", "e"], ["a", "d", "e"])


def test_of_views_alike_only_the_most_doubtful_comes_early():
    looks = np.array([[1.0, 0], [1, 0.01], [0, 1]])
    assert most_useful([5, 9, 1], list(looks), [], 9) == [1, 2, 0]


def test_an_interruption_leaves_no_photograph_without_its_labels(tmp_path, monkeypatch):
    write = labelme.write_labels

    def interrupted(image, *rest):
        if image.stem == "b":
            raise KeyboardInterrupt
        write(image, *rest)

    source = photographs(tmp_path / "in", a=plain(1, 1, 1), b=plain(2, 2, 2))
    with monkeypatch.context() as patch:
        patch.setattr(labelme, "write_labels", interrupted)
        assert main(["prelabel", str(source), str(tmp_path / "set")]) == 130
    assert names(tmp_path / "set") == ["a.json", "a.png"]
    run("prelabel", source, tmp_path / "set")
    assert names(tmp_path / "set") == ["a.json", "a.png", "b.json", "b.png"]


def test_what_cannot_be_read_is_named_and_never_copied(tmp_path, capsys, caplog):
    source = photographs(tmp_path / "in", z=plain(1, 1, 1))
    for name in "cut.jpg", "IMG_2.HEIC", "clip.MOV":
        (source / name).write_bytes(b"\xff\xd8\xff")
    assert main(["prelabel", str(source), str(tmp_path / "set")]) == 1
    assert names(tmp_path / "set") == ["z.json", "z.png"]
    said = capsys.readouterr().err + caplog.text
    assert all(name in said for name in ("cut.jpg", "IMG_2.HEIC", "clip.MOV"))
    assert "convert" in refusal(capsys, "detect", source / "IMG_2.HEIC")


def test_a_video_gives_its_frames(tmp_path, capsys):
    path = tmp_path / "茶 row.MP4"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 2, (320, 32))
    for number in range(5):
        video.write(plain(0, 0, 50 * number))
    video.release()
    run("prelabel", path, tmp_path / "set")
    for number, image in zip([0, 2, 4], sorted((tmp_path / "set").glob("*.png")), strict=True):
        assert image.name == f"茶 row_{number:06}.png"
        np.testing.assert_allclose(np.mean(Image.open(image), (0, 1)), [50 * number, 0, 0], atol=6)
    run("detect", path, "--every", 2, "--json", tmp_path / "a.json", "--draw", tmp_path / "drawn")
    assert [line["frame"] for line in json_lines(tmp_path / "a.json")] == [0, 4]
    assert len(names(tmp_path / "drawn")) == 2
    assert "no depth" in refusal(capsys, "pick", path)

    # A phone held upright stores its frames on their side, with a matrix in the track's header.
    head, mark, rest = path.read_bytes().rpartition(b"tkhd")
    quarter_turn = struct.pack(">9i", 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    path.write_bytes(head + mark + rest[:40] + quarter_turn + rest[76:])
    assert next(read_video(path))[1].shape == (320, 32, 3)
