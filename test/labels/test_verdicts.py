import json

import numpy as np
import pytest
from PIL import Image

from tea_perception import InputError
from tea_perception.core.grades import GRADES
from tea_perception.labels.data_sets import describe
from tea_perception.models.model_info import ModelInfo
from tea_perception.training.plan import Source

ENDS = {"tip": [50, 20], "node": [50, 60]}
SHOOT = ENDS | {"verdict": "shoot", "grade": "1-2", "nodes": [[50, 55], [50, 60], [52, 80]]}
LEAF = {"tip": [150, 20], "node": [150, 60], "verdict": "leaf"}


def read(folder, finds, box=None):
    for split in "train", "val":
        (folder / split / "images").mkdir(parents=True)
        for name in "a.jpg", "b.jpg":
            Image.new("RGB", (200, 100)).save(folder / split / "images" / name)
    (folder / "train/verdicts.json").write_text(json.dumps(finds))
    (folder / "val/verdicts.json").write_text(json.dumps({"b.jpg": [SHOOT]}))
    if box:
        (folder / "classes.txt").write_text("1-1\n")
        (folder / "train/images/a.txt").write_text(f"0 {box}\n")
    return Source(str(folder)).read(ModelInfo(1, 640))


def test_what_was_not_judged_is_not_background(tmp_path, caplog):
    (judged,) = read(tmp_path, {"a.jpg": [SHOOT, LEAF, ENDS | {"verdict": "unsure"}]})
    (shoot, doubt), (leaf,) = judged.labels, judged.false_finds
    assert not (judged.complete or caplog.records)
    assert (shoot.category, shoot.graded, shoot.boxed, doubt.share) == (2, True, False, 0)
    np.testing.assert_array_equal(shoot.keypoints[:4, :2], [ENDS["tip"], *SHOOT["nodes"]])
    assert leaf.ends_xy.tolist() == [LEAF["tip"], LEAF["node"]]
    assert describe([judged], GRADES).endswith(
        "0 of 1-1, 1 of 1-2, 0 of 1-3, 0 without a grade; 1 false finds"
    )


def test_a_verdict_without_a_place_covers_the_rest_and_a_grade_may_be_left_out(tmp_path):
    finds = [ENDS | {"verdict": "shoot", "chance": 0.6}, {"verdict": "other"}]
    judged, other = read(tmp_path, {"a.jpg": finds, "b.jpg": []})
    assert judged.complete and not other.complete
    assert [(label.chance, label.graded) for label in judged.labels] == [(0.6, False)]


def test_a_verdict_gives_its_points_to_the_box_that_it_is_in(tmp_path):
    judged, other = read(tmp_path, {"a.jpg": [SHOOT, LEAF]}, "0.25 0.5 0.2 0.8")
    (label,) = judged.labels
    assert judged.complete and other.complete and len(judged.false_finds) == 1
    assert label.category == 1 and label.xyxy == pytest.approx([30, 10, 70, 90])
    assert np.isfinite(label.keypoints[:, 0]).tolist() == [True] * 3 + [False] * 2


@pytest.mark.parametrize(
    ("finds", "words"),
    [
        ({"c.jpg": []}, "c.jpg"),
        ({"a.jpg": [ENDS]}, "lacks 'verdict'"),
        ({"a.jpg": [ENDS | {"verdict": "bud"}]}, "not one of shoot"),
        ({"a.jpg": [SHOOT | {"grade": "2"}]}, "not a grade"),
        ({"a.jpg": [SHOOT | {"tip": [1, None]}]}, "no number"),
        ({"a.jpg": [SHOOT | {"nodes": [[1, None]] * 3}]}, "no number"),
        ({"a.jpg": [SHOOT | {"chance": 2}]}, "chance"),
        ([SHOOT], "not a file of verdicts"),
    ],
)
def test_verdicts_that_cannot_be_right_are_refused(tmp_path, finds, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, finds)
