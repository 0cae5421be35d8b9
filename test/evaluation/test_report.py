import csv

import numpy as np
import pytest

pytest.importorskip("pycocotools")

from tea_perception.core.grades import GRADES
from tea_perception.evaluation.evaluate import evaluate
from tea_perception.evaluation.report import draw_report
from tea_perception.frames.image_files import write_rgb
from tea_perception.health.findings import Findings
from tea_perception.labels.labelled import Label, LabelledImage


def test_each_picture_on_the_sheet_of_mistakes_can_be_told(tmp_path):
    paths = [tmp_path / name for name in ("东坡一号.png", "西坡二号.png", "a/1.png", "b/1.png")]
    for path in paths:
        write_rgb(path, np.zeros((32, 32, 3), np.uint8))
    box = np.array([4.0, 4, 20, 20])
    images = [LabelledImage(path, (Label(0, box),)) for path in paths]
    wrong = [Findings(box[None], np.array([0.9]), np.array([1]))] * len(paths)
    draw_report(tmp_path / "out", *evaluate(images, wrong, GRADES, 0.5))
    with (tmp_path / "out" / "mistakes.csv").open(encoding="utf-8-sig", newline="") as file:
        key = {row["picture"]: row["path"] for row in csv.DictReader(file)}
    assert list(key) == ["1", "2", "3", "4"] and set(key.values()) == set(map(str, paths))
