"""Labels as export tools spoil them."""

import json

import numpy as np
import pytest
from PIL import Image

from support.label_sets import CLASSES, PHOTO, lay_out
from tea_perception.labels.corrections import apply_corrections
from tea_perception.labels.data_sets import read_split
from tea_perception.labels.formats import labelme
from tea_perception.labels.labelled import Label

LEFT, RIGHT = "1 0.25 0.5 0.2 0.4\n", "1 0.75 0.5 0.2 0.4\n"
YOLO = {"train/a.jpg": PHOTO, "train/a.txt": LEFT, "classes.txt": CLASSES}


def test_a_repeated_label_counts_once_and_keeps_its_number_for_corrections(tmp_path, caplog):
    lines = LEFT + LEFT.replace("0.25", "0.251") + RIGHT + LEFT.replace("1", "2", 1)
    images = read_split(lay_out(tmp_path, YOLO | {"train/a.txt": lines}), "train")
    assert [(k.category, k.xyxy[0].round()) for k in images[0].labels] == [
        (1, 30),
        (1, 130),
        (2, 30),
    ]
    assert "repeat" in caplog.text
    (repairs := tmp_path / "repairs").write_text('{"images": {"a": {"doubt": [2]}}}')
    assert [label.share for label in apply_corrections(repairs, images)[0].labels] == [1, 0, 1]


@pytest.mark.parametrize(
    ("box", "boxed"), [("0.25 0.5 0.1 0.4", False), ("0.25 0.5 0.3 0.6", True)]
)
def test_a_box_that_only_bounds_its_points_is_not_taught(tmp_path, caplog, box, boxed):
    points = "0.2 0.3 2 0.25 0.6 2 0.3 0.7 2 0 0 0 0 0 0"
    files = {"train/a.jpg": PHOTO, "train/a.txt": f"1 {box} {points}"}
    files["data.yaml"] = "names: ['1', '1-1', '1-2', '1-3']\nkpt_shape: [5, 3]"
    (label,) = read_split(lay_out(tmp_path, files), "train")[0].labels
    assert label.boxed == boxed == ("skeleton" not in caplog.text)
    np.testing.assert_allclose(label.keypoints[:3, :2], [(40, 30), (50, 60), (60, 70)])


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_turn_that_the_tool_may_have_ignored_is_named(tmp_path, caplog, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.new("RGB", (200, 100)).save(lay_out(tmp_path, YOLO) / "train/a.jpg", exif=exif)
    read_split(tmp_path, "train")
    assert ("EXIF turns a.jpg" in caplog.text) == (orientation != 1)


@pytest.mark.parametrize("inside", ["", "train"])
@pytest.mark.parametrize("way", ["Stretch", "Fit within"])
def test_a_stretched_export_is_named(tmp_path, caplog, way, inside):
    notes = {"README.roboflow.txt": f"* Resize to 640x640 ({way})\n", "train/classes.txt": CLASSES}
    read_split(lay_out(tmp_path / "set", YOLO | notes) / inside, "train")
    assert ("proportions" in caplog.text) == (way == "Stretch")


def test_prelabels_are_named_until_somebody_saves_them(tmp_path, caplog):
    lay_out(tmp_path, {"a.jpg": PHOTO, "b.jpg": PHOTO})
    for name in "a.jpg", "b.jpg":
        labels = [Label(1, np.array([10.0, 10, 50, 50]))]
        labelme.write_labels(tmp_path / name, (200, 100), labels, ["model-labelled, score 0.50"])
    saved = json.loads((tmp_path / "a.json").read_text())
    (tmp_path / "a.json").write_text(json.dumps(saved, indent=2))
    read_split(tmp_path, "train")
    assert "1 of 2 images" in caplog.text and "b.json" in caplog.text
