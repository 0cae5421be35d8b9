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


def test_the_shipped_model_keeps_its_real_figures(real_data):
    evaluation, _ = evaluate_model(AnyModel(), read_split(real_data / "tea-shoots", "val"))
    assert evaluation.mean_ap > 0.125
    assert evaluation.ungraded.ap > 0.34
