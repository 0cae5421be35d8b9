import json

import numpy as np
import pytest

from support.commands import json_lines, refusal, run

ERRORS_MM = [1, 2, 3, 4, 5, 6, 7, 8, 12]


def pick(name, x, y_mm=0, grade="1-1"):
    return {
        "id": str(name),
        "grade": grade,
        "position": [x, y_mm / 1000, 0],
        "axis": [0, np.sin(0.1), np.cos(0.1)],
        "covariance": (0.002**2 * np.eye(3)).ravel().tolist(),
    }


@pytest.fixture
def folder(tmp_path):
    shoots = [
        {
            "id": str(n),
            "grade": "1-1",
            "cut": [n / 10, 0, 0],
            "nodes": [[n / 10, 0, 0.013], [n / 10, 0, 0.003]],
            "axis": [0, 0, 1],
            "visible": 0.4 if n == 10 else 0.8,
            "length_px": 20 if n == 11 else 64,
        }
        for n in range(12)
    ]
    (tmp_path / "truth.json").write_text(json.dumps({"shoots": shoots}))
    return tmp_path


def scored(folder, *frames):
    lines = [json.dumps({"stamp": 1, "frame_id": "world", "picks": picks}) for picks in frames]
    (folder / "picks.json").write_text("\n".join(lines))
    run("score", folder, folder / "picks.json", "--json", folder / "score.json")
    return json_lines(folder / "score.json")[0]


def test_known_errors_come_back(folder):
    picks = [pick(n, n / 10, mm, "1-2" if n == 0 else "1-1") for n, mm in enumerate(ERRORS_MM)]
    figures = scored(folder, [*picks, pick("double", 0.1, -9), pick("false", 0.45)])
    assert figures.pop("confusion")[1] == [0, 8, 1, 0]
    assert figures == pytest.approx(
        {
            "simulated": True,
            "shoots": 10,
            "picks": 11,
            "median_mm": 5,
            "p90_mm": 8.8,
            "p95_mm": 10.4,
            "within_10mm": 8 / 11,
            "graded_within_10mm": 7 / 8,
            "recall": 9 / 10,
            "false": 1 / 11,
            "duplicate": 1 / 11,
            "right_grade": 8 / 9,
            "axis_median_deg": np.degrees(0.1),
            "inside_95": 5 / 9,
            "second_id": 0,
        }
    )


def test_a_changed_id_is_counted(folder):
    figures = scored(folder, [pick("a", 0), pick("b", 0.1)], [], [pick("a", 0), pick("c", 0.1)])
    assert figures["second_id"] == 0.5


def test_picks_in_another_frame_are_refused(folder, capsys):
    (folder / "picks.json").write_text(json.dumps({"stamp": 1, "frame_id": "camera", "picks": []}))
    assert "--target-frame world" in refusal(capsys, "score", folder, folder / "picks.json")
