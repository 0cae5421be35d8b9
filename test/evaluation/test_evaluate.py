from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("pycocotools")

from tea_perception.core.grades import GRADES
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.evaluation.evaluate import evaluate, evaluate_model
from tea_perception.health.findings import Findings
from tea_perception.labels.data_sets import read_split
from tea_perception.labels.labelled import Label, LabelledImage


def test_figures_equal_those_worked_by_hand():
    boxes = np.array([[0, 0, 10, 10]]) + np.arange(5)[:, None] * 20.0
    image = LabelledImage(Path("a"), tuple(map(Label, [0, 0, 1, 2], boxes)))
    # A hit, a false one, a hit, and a `1-1` taken for a `1-2`. The `1-2` is missed.
    found = Findings(boxes[[0, 4, 1, 2]], np.array([0.9, 0.8, 0.7, 0.6]), np.array([0, 0, 0, 2]))
    evaluation, _ = evaluate([image], [found], GRADES, 0.5)

    bud = evaluation.grades["1"]
    assert (bud.precision, bud.recall) == pytest.approx((2 / 3, 1))
    assert bud.ap == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert evaluation.mean_ap == pytest.approx(bud.ap / 3)
    assert evaluation.ungraded.ap == pytest.approx((26 + 50 * 3 / 4) / 101)
    assert evaluation.best_threshold <= 0.6
    assert evaluation.accuracy == 2 / 4
    counts = {place: n for place, n in np.ndenumerate(evaluation.confusion) if n}
    assert counts == {(0, 0): 2, (1, 2): 1, (2, 4): 1, (4, 0): 1}


def grid_of_boxes(count):
    return np.array([[0, 0, 100, 100]]) + np.arange(count)[:, None] * 200.0


def test_a_perfect_detector_on_a_full_bush_is_perfect():
    boxes, scores = grid_of_boxes(150), np.linspace(0.9, 0.3, 150)
    image = LabelledImage(Path("a"), tuple(Label(1, box) for box in boxes))
    evaluation, _ = evaluate([image], [Findings(boxes, scores, np.ones(150, int))], GRADES, 0.2)
    assert evaluation.ungraded.recall == evaluation.grades["1-1"].recall == 1
    assert evaluation.mean_ap == pytest.approx(1)
    assert evaluation.best_threshold <= 0.3


def test_nothing_in_a_crowd_is_scored():
    boxes = grid_of_boxes(3)
    crowd = Label(0, np.array([190.0, 190, 600, 600]), share=0, crowd=True)
    image = LabelledImage(Path("a"), (Label(0, boxes[0]), crowd))
    found = Findings(boxes, np.array([0.6, 0.8, 0.9]), np.zeros(3, int))
    evaluation, _ = evaluate([image], [found], GRADES, 0.5)
    assert (evaluation.ungraded.labels, evaluation.ungraded.precision) == (1, 1)
    assert evaluation.accuracy == np.sum(evaluation.confusion) == 1


def test_points_and_leaves_equal_those_worked_by_hand():
    boxes = grid_of_boxes(4)
    stems = boxes[:, None, :2] + [[50, 20 * n] for n in range(5)]
    labels = tuple(Label(1, box) for box in boxes)
    for label, stem in zip(labels, stems, strict=True):
        label.keypoints[:3, :2] = stem[:3]
    # One is 5 px off, one has its leaf's node 30 px off, one lacks the leaf, and one is missed.
    stems[0] += 3, 4
    stems[1, 2] += 30, 0
    found = Findings(boxes[:3], np.ones(3), np.array([1, 1, 0]))
    evaluation, _ = evaluate([LabelledImage(Path("a"), labels)], [found], GRADES, 0.5, [stems[:3]])

    assert astuple(evaluation.leaves) == (2, 1, 0)
    assert {name: astuple(figures) for name, figures in evaluation.points.items()} == {
        "tip": (4, 3, 1, 0),
        "bud_base": (4, 3, 1, 0),
        "leaf_1": (4, 3, 1 / 3, 17.5),
        "cut": (4, 3, 1 / 3, 20),
    }


def test_the_shipped_model_keeps_its_real_figures(real_data):
    evaluation, _ = evaluate_model(AnyModel(), read_split(real_data / "tea-shoots", "val"))
    assert evaluation.mean_ap > 0.085
    assert evaluation.ungraded.ap > 0.28
