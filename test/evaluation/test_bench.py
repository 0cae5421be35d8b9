import json

import numpy as np
import pytest

from support.commands import json_lines, refusal, run
from support.recordings import PLAIN_ROW


def pick(name, grade, *position):
    covariance = (4e-6 * np.eye(3)).ravel().tolist()
    return {
        "id": name,
        "grade": grade,
        "position": position,
        "axis": [0, 0, 1],
        "covariance": covariance,
    }


@pytest.fixture
def picks(tmp_path):
    """Two are 3 and 5 mm off, one leaves two leaves, and one is for no shoot."""
    early = [pick("a", "1-1", 0.02, 0, 0)]
    late = [pick("a", "1-1", 0.003, 0, 0), pick("b", "1", 0.103, 0, 0.004)]
    late += [pick("c", "1", 0.2, 0, 0.04), pick("d", "1", 0.9, 0, 0)]
    lines = (json.dumps({"frame_id": "base_link", "picks": each}) for each in (early, late, []))
    (tmp_path / "picks.jsonl").write_text("\n".join(lines))
    return tmp_path / "picks.jsonl"


@pytest.mark.parametrize(
    "text",
    [
        "0,0,0,1-1\n0.1,0,0,1\n0.2,0,0,1-2\n0.3,0,0,1",
        ",0,0,0,1-1\n,\uff10\uff0e\uff11,0,0,1\n,0.2,0,0,1-2\n,0.3,0,0,1",
        "# bench\nx, y, z, grade\n0,0,0,1-1\n\n0.1,0,0,1\n0.2,0,0,1-2\n0.3,0,0,1\n,,,\n",
        "\ufeffGrade;note;X_mm;Y_mm;Z_mm\r\n1-1;a;0;0;0\r\n1;;100,0;0;0\r\n1-2;;200;0;0\r\n1;;300;0;0",
        "Monday; bench 2\n\n#,x,y,z,grade\n1,0,0,0,1-1\n2,0.1,0,0,1\n#3,0.2,0,0,1-2\n4,0.3,0,0,1,",
        'X (cm),Y (cm),Z (cm),Grade,Note\n0,0,0,1-1,"a\nb"\n10,0,0,1\n20,0,0,1-2\n30,0,0,1',
        "x\ty\tz\tgrade\n0\t0\t0\t1-1\n0,1\t0\t0\t1\n0,2\t0\t0\t1-2\n0,3\t0\t0\t1".encode("utf-16"),
        "东坡\nx,y,z,grade\n0,0,0,1-1\n0.1,0,0,1\n0.2,0,0,1-2\n0.3,0,0,1".encode("gbk"),
    ],
    ids=[
        "bare",
        "full width",
        "a header",
        "semicolons",
        "a title and numbers",
        "notes",
        "UTF-16",
        "GBK",
    ],
)
def test_measured_cuts_give_the_errors_worked_out_by_hand(tmp_path, picks, capsys, text):
    (tmp_path / "cuts.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    run("score", tmp_path / "cuts.csv", picks, "--json", tmp_path / "score.json")
    (score,) = json_lines(tmp_path / "score.json")
    counts = [score[name] for name in ("shoots", "picks", "pairs", "right_grade", "within_reach")]
    assert counts == [4, 4, 3, 2, 2] and score["simulated"] is False
    assert [score["median_mm"], score["across_median_mm"]] == pytest.approx([4, 3])
    assert score["offset_mm"] == pytest.approx([3, 0, 2])
    assert capsys.readouterr().out.startswith("Measured, in base_link")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "has 0 cuts"),
        ("x,y,grade\n0,0,1", "needs columns x, y and z"),
        ("0,0,0,1\n0,0,0,01-Jan", "line 2: grade is '01-Jan'"),
        ("x,y,z,grade\n#N/A,0,0,1\n0,0,0,1", "line 2: x is '#N/A'"),
        ("0,0,0,1\n#DIV/0!,0,0,1", "line 2: x is '#DIV/0!'"),
        ("0,0,0,1\n####,0,0,1", "line 2: x is '####'"),
        ('x,y,z,grade,note\n0,0,0,1,"big\n0,0,0,1', "stray quote"),
        ("0,0,,1\n0,0,0,1", "z is ''"),
        ('x_mm,y_mm,z_mm,grade\n"1,250",0,0,1', "thousands or decimals"),
        ("x,y,z,x,grade\n0,0,0,1,1", "each once"),
        ("0,0,nan,1", "not finite"),
        ("0,0,1", "3 columns"),
        ("100,0,40,1", "must be in metres, and in 'base_link'"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, picks, capsys, text, words):
    (tmp_path / "cuts.csv").write_text(text)
    assert words in refusal(capsys, "score", tmp_path / "cuts.csv", picks)


def test_a_recording_is_picked_and_scored_in_one_command(tmp_path):
    shoots = json.loads((PLAIN_ROW / "truth.json").read_text())["shoots"]
    rows = (",".join(map(str, [*shoot["cut"], shoot["grade"]])) for shoot in shoots)
    (tmp_path / "cuts.csv").write_text("\n".join(rows))
    flags = "--target-frame", "world", "--json", tmp_path / "score.json"
    run("score", tmp_path / "cuts.csv", PLAIN_ROW, *flags)
    (score,) = json_lines(tmp_path / "score.json")
    assert score["right_grade"] > 0 and score["median_mm"] < 10
