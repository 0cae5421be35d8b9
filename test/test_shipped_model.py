"""The shipped model and its calibration, through the whole pipeline."""

from dataclasses import replace

import pytest

from support.recordings import ONE_VIEW, PLAIN_ROW, WORLD
from tea_perception import Pipeline, Settings, open_source
from tea_perception.evaluation.matching import match
from tea_perception.evaluation.scoring import score
from tea_perception.output.records import pick_record
from tea_perception.simulation.truth import Truth
from tea_perception.sources.opening import BUNDLED


@pytest.mark.parametrize(
    ("row", "picks", "good_cuts"),
    [(BUNDLED, 30, 0.85), (PLAIN_ROW, 25, 0.95)],
    ids=["sweep", "pass"],
)
def test_default_settings_give_many_cuts_and_good_ones(row, picks, good_cuts):
    results = map(Pipeline(WORLD).process, open_source(row, WORLD))
    figures = score([match(map(pick_record, results), Truth.read(row))])
    assert figures.picks >= picks and figures.good_cuts >= good_cuts


def test_a_search_of_ones_own_keeps_the_models_reader_and_calibration(detector, row_frame):
    own, usual = (
        Pipeline(tracked=False, detect=detect).process(row_frame).picks
        for detect in (lambda rgb, least: detector.propose(rgb, least), None)
    )
    assert own and [pick.score for pick in own] == [pick.score for pick in usual]


def test_more_readings_add_picks_and_change_none(real_data):
    (frame,) = open_source(real_data / "tea-rgbd")
    few, usual, many = (
        Pipeline(replace(ONE_VIEW, max_readings=most), tracked=False).process(frame)
        for most in (20, Settings().max_readings, 2000)
    )
    assert len(usual.picks) >= 9 and few.withheld["unread"] and not many.withheld["unread"]
    for result in few, usual, many:
        assert len(result.picks) + result.withheld.total() >= len(result.shoots)
        scores = {tuple(pick.position.round(5)): pick.score for pick in many.picks}
        same = [p for p in result.picks if tuple(p.position.round(5)) in scores]
        assert len(same) >= 0.9 * len(result.picks)
        assert all(p.score == pytest.approx(scores[tuple(p.position.round(5))]) for p in same)
