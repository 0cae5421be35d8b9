"""`review` as a user runs it, and its folder as stored data."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from support.commands import refusal
from support.reviews import written
from tea_perception import InputError
from tea_perception.frames.image_files import write_rgb
from tea_perception.labels.verdicts import read_judged
from tea_perception.review.finds import drawn_rank
from tea_perception.review.folder import Review

STORED = Path(__file__).parents[1] / "stored" / "review_1"
"""Format 1: three tracks of `support.reviews.orbited`, one added shoot, and four steps."""


@contextmanager
def running(*words):
    """Yield a function that sends a request. At the end the server is killed without warning."""
    command = [sys.executable, "-m", "tea_perception", "review", *words, "--port", "0"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            said = process.stdout.readline() + process.stdout.readline()
            (address,) = re.findall(r"http://127\.0\.0\.1:\d+/", said)

            def ask(path, body=None):
                content = body and json.dumps(body).encode()
                headers = {"Content-Type": "application/json"}
                return json.load(
                    direct.open(urllib.request.Request(address + path, content, headers))
                )

            yield ask
        finally:
            process.kill()


def test_a_killed_review_resumes_and_takes_up_new_photographs(tmp_path, row_frame):
    photos, out = tmp_path / "photos", tmp_path / "out"
    for name, columns in ("2.jpg", slice(640)), ("10.jpg", slice(640, None)):
        write_rgb(photos / name, row_frame.rgb[200:560, columns])
    (photos / "5.jpg").write_text("no picture")
    before = {path: path.read_bytes() for path in photos.iterdir()}
    with running(photos, out) as ask:
        state = ask("state")
        first, second = state["waiting"][:2]
        steps = [[{"find": first, "verdict": "shoot"}]]
        ask("answers", {"review": state["review"], "steps": steps})
    assert sorted(str(p.relative_to(out)) for p in out.glob("*/*.jpg")) == [
        "train/2.jpg",
        "val/10.jpg",
    ]
    assert {path: path.read_bytes() for path in photos.iterdir()} == before

    write_rgb(photos / "1.jpg", np.zeros((64, 64, 3), np.uint8))
    with running(photos, out) as ask:
        later = ask("state")
        assert (later["counts"], later["pictures"]) == ({"shoot": 1}, 3)
        assert second in later["waiting"] and first not in later["waiting"]
        with pytest.raises(InputError, match="open in another"):
            Review(out)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("", "holds no images"),
        ("a.jpg", "a.jpg is not a readable image"),
        ("a.mcap", "not a readable bag"),
    ],
)
def test_a_source_without_pictures_is_named(tmp_path, capsys, name, words):
    (source := tmp_path / "source").mkdir()
    if name:
        (source / name).write_text("no picture")
    assert words in refusal(capsys, "review", source, tmp_path / "out", "--port", 0)


def test_the_stored_format_opens_and_gives_its_verdicts_again(tmp_path):
    folder = Path(shutil.copytree(STORED, tmp_path / "copy"))
    stored = written(folder)
    (folder / "train" / "verdicts.json").unlink()
    with closing(Review(folder)) as review:
        assert review.counts() == {"shoot": 2, "other": 1} and len(review.waiting()) == 1
        assert written(folder) == stored
        labels = [label for image in read_judged(folder, "train") for label in image.labels]
        assert {(label.category, label.graded) for label in labels} == {(2, True), (1, False)}
        assert review.undo() == [3] and review.counts() == {"shoot": 1, "other": 1}


def test_a_later_format_or_a_damaged_file_is_refused(tmp_path):
    path = Path(shutil.copy(STORED / "review.sqlite", tmp_path))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="has format 2"):
        Review(tmp_path)
    path.write_text("no database" * 100)
    with pytest.raises(InputError, match=r"review\.sqlite cannot be used"):
        Review(tmp_path)


def test_what_the_model_would_report_comes_first_with_some_faint_finds_among_it():
    rng, scores = np.random.default_rng(0), np.repeat([0.5, 1.1, 3.0], 3000)
    first = scores[np.argsort([drawn_rank(score, rng) for score in scores])[:1000]]
    faint, borderline, sure = np.unique(first, return_counts=True)[1]
    assert 15 < faint < 60 and abs(borderline - sure) < 90
