import csv
import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.commands import refusal, run
from support.scenes import EXACT, THREE, by_x, exact, settled, view
from tea_perception import InputError, Ledger, Pipeline, Pose, Settings
from tea_perception.shoot_model import ShootModel

STORED = Path(__file__).parents[1] / "stored" / "ledger_1.sqlite"


def started(path, frame="world"):
    settings = Settings(target_frame=frame, max_attempts=1)
    return Pipeline(settings, model=ShootModel(exact, None, EXACT), ledger=path)


def told(pipe):
    return [(cut.id, cut.outcome, cut.grade) for cut in pipe.take_cuts()]


def test_each_change_of_outcome_is_told_once_and_outlasts_a_restart(tmp_path):
    pipe = started(path := tmp_path / "day" / "cuts.sqlite")
    cut, lost, _ = (pick.id for pick in by_x(settled(pipe).picks))
    for _ in range(2):
        pipe.picked(cut)
        pipe.failed(lost)
    assert told(pipe) == [(cut, "unchecked", "1"), (lost, "given_up", "1-1")]
    assert started(path).counts == pipe.counts
    settled(pipe, THREE[1:], first=20)
    assert told(pipe) == [(cut, "harvested", "1")]

    again = started(path)
    result = settled(again)
    assert [pick.grade for pick in result.picks] == ["1-2"]
    assert result.withheld == {"stub": 1, "given_up": 1}
    assert again.counts == pipe.counts and again.counts.harvested == {"1": 1}
    positions = {report.id: report.position for report in Ledger(path).read()}
    np.testing.assert_allclose(positions[cut], THREE[0].cut, atol=0.001)


def test_a_report_that_cannot_be_written_stops_the_picks_and_is_not_lost(tmp_path):
    pipe = started(path := tmp_path / "cuts.sqlite")
    own = settled(pipe).picks[0].id
    path.rename(tmp_path / "away")
    for step in lambda: pipe.picked(own), lambda: pipe.process(view(index=3)):
        with pytest.raises(InputError, match="cannot be used"):
            step()
    assert not pipe.take_cuts()
    (tmp_path / "away").rename(path)
    assert len(pipe.process(view(index=4)).picks) == 2
    assert [cut.id for cut in pipe.take_cuts()] == [cut.id for cut in Ledger(path).read()] == [own]


def test_a_slip_moves_the_stored_cuts(tmp_path):
    ledger = Ledger(shutil.copy(STORED, tmp_path))
    before = np.array([(cut.position, cut.tip) for cut in ledger.read()])
    ledger.move(Pose(np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), np.array([1.0, 2, 3])))
    after = [(cut.position, cut.tip) for cut in ledger.read()]
    np.testing.assert_allclose(after, before[..., [1, 0, 2]] * (-1, 1, 1) + (1, 2, 3))


@pytest.mark.parametrize(
    ("change", "frame", "words"),
    [
        ("", "odom", "holds cuts in 'world', but target_frame is 'odom'"),
        ("", "", "needs a target_frame"),
        ("PRAGMA user_version = 2", "world", "has version 2"),
        ("PRAGMA application_id = 0", "world", "is not a ledger"),
        ("UPDATE cuts SET x = NULL", "world", "damaged row"),
        (None, "world", "cannot be used"),
    ],
)
def test_a_ledger_that_does_not_fit_is_refused_and_left_as_it_is(tmp_path, change, frame, words):
    path = Path(shutil.copy(STORED, tmp_path))
    if change is None:
        path.write_text("a shopping list")
    else:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(change)
    before = path.read_bytes()
    with pytest.raises(InputError, match=words):
        started(path, frame)
    assert path.read_bytes() == before


def test_report_counts_the_stored_ledger_by_grade_and_metre(tmp_path, capsys):
    run("report", STORED, "--draw", tmp_path)
    assert list(csv.reader(io.StringIO(capsys.readouterr().out))) == [
        ["from_m", "to_m", "1", "1-1", "1-2", "1-3", "cut", "unchecked", "missed", "given_up"],
        ["-1", "0", "1", "0", "0", "0", "1", "0", "0", "1"],
        ["0", "1", "0", "0", "1", "0", "1", "1", "0", "0"],
    ]
    colours = {colour for _, colour in Image.open(tmp_path / "map.png").getcolors(2**16)}
    assert len(colours) > 10
    assert "cannot be used" in refusal(capsys, "report", tmp_path / "none")
    assert not (tmp_path / "none").exists()
