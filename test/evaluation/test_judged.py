from types import SimpleNamespace

import numpy as np
import pytest

from support.commands import json_lines, run
from support.reviews import drawn, points_of
from tea_perception.evaluation.judged import Judged
from tea_perception.health.findings import Findings
from tea_perception.labels.verdicts import read_judged
from tea_perception.review.answers import Answer

SAID = {30: ("shoot", 1), 31: ("shoot", 2), 32: ("shoot",), 33: ("other",), 34: ("unsure",)}
FOUND = [(30, 0.9), (33, 0.8), (31, 0.7), (30, 0.6), (34, 0.5), (35, 0.5), (32, 0.2)]
"""Right, false, right with the wrong grade, a repeat, two that are not judged, and a faint one."""


class Listed:
    info = SimpleNamespace(threshold=0.3)

    def __call__(self, _rgb, _threshold):
        numbers, scores = map(np.array, zip(*FOUND, strict=True))
        findings = Findings(np.zeros((len(FOUND), 4)), scores, np.ones(len(FOUND), int))
        return SimpleNamespace(findings=findings, keypoints_xy=np.array([*map(points_of, numbers)]))


def test_figures_against_verdicts_are_those_counted_by_hand(tmp_path):
    review = drawn(tmp_path)
    review.answer([{number: Answer(*said) for number, said in SAID.items()}])
    review.close()
    figures = Judged(Listed(), read_judged(tmp_path, "val")).figures()
    assert (figures.shoots, figures.right, figures.false, figures.unjudged) == (3, 2, 2, 2)
    assert (figures.precision, figures.graded, figures.right_grade) == (0.5, 2, 1)
    assert figures.ap == pytest.approx((1 + 2 / 3 + 3 / 5) / 3)
    assert figures.best_threshold <= 0.2


def test_evaluate_reads_the_folder_of_a_review(tmp_path):
    pytest.importorskip("pycocotools")
    review = drawn(tmp_path / "out")
    review.answer([{number: Answer(*said) for number, said in {0: ("shoot",), **SAID}.items()}])
    review.close()
    for split, shoots in ("val", 3), ("train", 1):
        run("evaluate", "--data", review.folder, "--split", split, "--json", tmp_path / "e.json")
        assert json_lines(tmp_path / "e.json")[0]["shoots"] == shoots
