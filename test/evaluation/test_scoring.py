import json

import numpy as np
import pytest
from PIL import Image

from support.commands import json_lines, refusal, run

TIP_MM, NODES_MM = 30, (14, 8, 0)
"""Every shoot is an upright `1-2`, a decimetre from the next."""


def pick(name, shoot, height_mm=-5, aside_mm=0, grade="1-2", score=0.9, tilt=0.0):
    return {
        "id": str(name),
        "grade": grade,
        "score": score,
        "position": [shoot / 10, aside_mm / 1000, height_mm / 1000],
        "axis": [np.sin(tilt), 0, np.cos(tilt)],
        "covariance": (0.001**2 * np.eye(3)).ravel().tolist(),
    }


def write_truth(folder, **more):
    shoots = [
        {
            "grade": "1" if n == 9 else "1-2",
            "cut": [n / 10, 0, -0.003],
            "tip": [n / 10, 0, TIP_MM / 1000],
            "nodes": [[n / 10, 0, mm / 1000] for mm in NODES_MM[: 1 if n == 9 else 3]],
            "axis": [0, 0, 1],
            "visible": 0.4 if n == 10 else 0.8,
            "length_px": 20 if n == 11 else 64,
            "sway_group": 1,
        }
        for n in range(12)
    ]
    (folder / "truth.json").write_text(json.dumps({"shoots": shoots} | more))


@pytest.fixture
def folder(tmp_path):
    write_truth(tmp_path)
    return tmp_path


def write_picks(folder, *frames, **keys):
    lines = [{"stamp": n, "frame_id": "world", "picks": p} | keys for n, p in enumerate(frames)]
    (folder / "picks.json").write_text("\n".join(map(json.dumps, lines)))
    return folder / "picks.json"


def scored(folder, *frames, flags=(), **keys):
    run(
        "score", folder, write_picks(folder, *frames, **keys), "--json", folder / "out.json", *flags
    )
    return json_lines(folder / "out.json")[0]


@pytest.mark.parametrize(
    ("cut", "verdict"),
    [
        ({"height_mm": -0.5}, "good"),
        ({"height_mm": -9.5, "aside_mm": 9.5}, "good"),
        ({"height_mm": 4, "grade": "1-1"}, "good"),
        ({"height_mm": 9, "grade": "1"}, "good"),
        ({"height_mm": 0.5}, "fewer leaves"),
        ({"height_mm": -5, "grade": "1-3"}, "fewer leaves"),
        ({"height_mm": 7, "grade": "1"}, "more leaves"),
        ({"height_mm": 15, "grade": "1"}, "through the bud"),
        ({"height_mm": -11}, "long stalk"),
        ({"aside_mm": 10.5}, "missed"),
        ({"height_mm": 31}, "missed"),
    ],
)
def test_a_cut_is_judged_by_what_the_blade_takes(folder, cut, verdict):
    figures = scored(folder, [pick("a", 0, **cut)])
    shares = figures["bad_cuts"] | {"good": figures["good_cuts"]}
    assert {name for name, share in shares.items() if share} == {verdict}


def test_known_errors_come_back(folder):
    good = [pick(n, n, -5 + n, n / 2, tilt=0.1) for n in range(5)]
    bad = [pick("high", 5, 2, score=0.5), pick("false", 6.5, score=0.5)]
    figures = scored(folder, [*good, pick("hidden", 10, tilt=0.1), *bad], flags=["--draw", folder])
    wanted = {
        "shoots": 10,
        "picks": 8,
        "good_cuts": 6 / 8,
        "yield_share": 5 / 10,
        "along_median_mm": 2,
        "across_median_mm": 0.5,
        "axis_median_deg": np.degrees(0.1),
        "inside_95": 4 / 7,
    }
    assert {name: figures[name] for name in wanted} == pytest.approx(wanted)
    assert [list(band.values()) for band in figures["bands"]] == [
        [0.4, 2, 0.5, 0],
        [0.8, 6, pytest.approx(0.9), 1],
    ]
    assert [list(p.values()) for p in figures["curve"]] == [[0.5, 0.75, 0.5], [0.9, 1, 0.5]]
    assert Image.open(folder / "errors.png").width > 1000


def test_an_id_counts_at_its_first_listing_and_a_shoot_is_cut_once(folder):
    frames = [pick("a", 0, 2), pick("b", 1)], [pick("a", 0), pick("c", 1)]
    figures = scored(folder, *frames)
    assert (figures["picks"], figures["good_cuts"]) == (3, pytest.approx(1 / 3))
    assert figures["bad_cuts"]["twice"] == pytest.approx(1 / 3)
    assert scored(folder, *frames, flags=["--untracked"])["good_cuts"] == 3 / 4


def test_a_cut_is_judged_where_the_wind_has_put_the_shoot(folder):
    write_truth(folder, sway={"stamps": [0, 1], "shifts": [[[0, 0, 0]] * 2, [[0, 0.015, 0]] * 2]})
    assert scored(folder, [pick("a", 0)], [pick("b", 1, aside_mm=15)])["good_cuts"] == 1
    assert scored(folder, [pick("a", 0, aside_mm=15)], [pick("b", 1)])["good_cuts"] == 0


def test_the_standard_comes_from_the_picks(folder, capsys):
    assert scored(folder, [], standard="1-1")["shoots"] == 9
    assert scored(folder, [], flags=["--pick-standard", "1-1"])["shoots"] == 9
    picks = write_picks(folder, [], standard="1-1")
    assert "one standard" in refusal(capsys, "score", folder, picks, "--pick-standard", "1")


def test_picks_in_another_frame_are_refused(folder, capsys):
    picks = write_picks(folder, [], frame_id="camera")
    assert "--target-frame world" in refusal(capsys, "score", folder, picks)
