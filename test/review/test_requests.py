"""What the server takes, and what it refuses."""

import io
import urllib.request
from urllib.error import HTTPError

import numpy as np
import pytest
from PIL import Image

from support.reviews import NAMES, app_of, points_of, served, written
from tea_perception.review.access import Access

SHOOT = {"find": 0, "verdict": "shoot"}


@pytest.fixture
def client(review):
    return app_of(review)[0].test_client()


def post(client, review, *answers, **options):
    return client.post("/answers", json={"review": review.identity, "steps": [answers]}, **options)


def test_a_crop_is_upright_and_enlarged(client):
    rgb = np.asarray(Image.open(io.BytesIO(client.get("/finds/3/0.jpg").data)), int)
    red = np.argwhere((rgb[..., 0] > 200) & (rgb[..., 1] < 80))
    own = red[np.abs(red[:, 1] - 168) < 40]
    np.testing.assert_allclose(own.mean(0), (208 - 128, 168), atol=3)
    assert np.ptp(own[:, 1]) > 20


@pytest.mark.parametrize(
    ("answer", "rows"),
    [
        ({"grade": 0}, [1]),
        ({"grade": 3}, [1, 2]),
        ({"grade": 2, "moved": [[0, 3, [70, 30]]]}, [1, 2, 3]),
    ],
)
def test_only_the_nodes_that_were_shown_or_placed_are_written(client, review, answer, rows):
    post(client, review, SHOOT | answer)
    assert written(review.folder)[NAMES[0]][0]["nodes"] == points_of(0)[rows].tolist()


@pytest.mark.parametrize(
    "change",
    [
        {"find": 40},
        {"find": -1},
        {"verdict": "bud"},
        {"grade": 4},
        {"grade": True},
        {"moved": [[0, 0, [1, None]]]},
        {"moved": [[1, 0, [1, 1]]]},
        {"moved": 3},
        {"left_out": [1]},
    ],
)
def test_a_step_with_a_wrong_answer_is_refused_whole(client, review, change):
    response = post(client, review, SHOOT | {"find": 1}, SHOOT | change)
    assert response.status_code == 400 and response.json["error"] and not review.answers


def test_a_page_of_another_review_and_a_huge_request_are_refused(client, review):
    stale = client.post("/answers", json={"review": "other", "steps": [[SHOOT]]})
    assert "another review" in stale.json["error"]
    assert post(client, review, *[SHOOT] * 50_000).status_code == 413 and not review.answers


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.invalid"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Host": "example.invalid"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(client, review, headers):
    assert post(client, review, SHOOT, headers=headers).status_code == 403 and not review.answers
    assert client.get("/pictures/0.jpg", headers=headers).status_code == 403


@pytest.mark.parametrize(
    "path", ["/page/../server.py", "/page/%2e%2e/store.py", "/review.sqlite", "/pictures/4.jpg"]
)
def test_nothing_is_served_but_the_page_and_the_pictures(client, path):
    assert client.get(path).status_code in (400, 404)


def test_beyond_loopback_only_the_printed_address_works(review):
    prefix = Access.on("0.0.0.0").prefix
    assert len(prefix) > 16 and not Access.on("127.0.0.1").prefix
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with served(review, Access(prefix=prefix)) as address:
        assert b"waiting" in direct.open(f"{address}state").read()
        with pytest.raises(HTTPError, match="404"):
            direct.open(f"{address.replace(prefix, '')}state")
