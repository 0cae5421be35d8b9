"""The page in real Chromium."""

import shutil
from contextlib import ExitStack, closing

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from support.reviews import NAMES, orbited, points_of, served, written
from tea_perception.models.onnx_backend import OnnxBackend
from tea_perception.review.answers import Answer

QUIET = ("--disable-gpu", "--disable-quic", "--disable-background-networking")
TABLET = {"viewport": {"width": 820, "height": 1180}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=10_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    faults = []
    with ExitStack() as stack:

        def opened(review, device=None, **options):
            address = stack.enter_context(served(review, **options))
            page = stack.enter_context(closing(browser.new_context(**device or {}))).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog.message))
            page.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))
            page.goto(address)
            expect(focus(page)).to_be_visible()
            return page

        yield opened
    assert not faults


def focus(page):
    return page.locator("#sheet [aria-current=true]")


def settle(page, judged):
    expect(page.locator("#judged")).to_have_text(str(judged))
    expect(page.locator("#saving")).to_have_text("Saved")


def on_screen(page, svg, xy):
    script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = page.locator(svg).evaluate(script, list(xy))
    return point["x"], point["y"]


def test_a_key_gives_a_verdict_and_undo_takes_it_back(review, visit):
    page = visit(review)
    page.keyboard.type("ynu2")
    settle(page, 4)
    shoot, false, unsure, graded = written(review.folder)[NAMES[0]]
    assert shoot == {"tip": [130, 30], "node": [90, 30], "verdict": "shoot"}
    assert [false["verdict"], unsure["verdict"], graded["grade"]] == ["other", "unsure", "1-2"]

    page.keyboard.type("r")
    settle(page, 15)
    expect(focus(page)).to_have_attribute("data-find", "15")
    page.keyboard.type("zzn")
    settle(page, 4)
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("0")
    expect(page.locator("#counts")).to_have_text("2 shoot · 1 no shoot · 1 unsure · 36 waiting")
    assert [review.answers[n].grade for n in range(4)] == [None, None, None, 0]
    page.reload()
    expect(focus(page)).to_have_attribute("data-find", "4")
    expect(page.locator("#picture-name")).to_have_text(NAMES[0])


def test_a_finger_judges_drags_a_node_and_adds_a_shoot(review, visit):
    page = visit(review, TABLET)
    assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["viewport"]["width"]
    page.locator("#sheet [data-find='2']").tap()
    touch = page.context.new_cdp_session(page)
    # The crop is upright, and 128 of its pixels are the 40 from the tip to the node.
    for kind, y in ("touchStart", 208), ("touchMove", 224), ("touchMove", 240), ("touchEnd", None):
        points = [dict(zip("xy", on_screen(page, "#crop", (168, y)), strict=True))] if y else []
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    settle(page, 1)
    page.get_by_role("button", name="1 leaf").tap()
    page.get_by_role("button", name="No shoot", exact=True).tap()
    settle(page, 2)
    page.get_by_role("button", name="Add a shoot").tap()
    for xy in (200, 200), (200, 240):
        page.touchscreen.tap(*on_screen(page, "#whole", xy))
    settle(page, 3)
    dragged, false, added = written(review.folder)[NAMES[0]]
    np.testing.assert_allclose(dragged["nodes"], points_of(2)[1:3] - [(0, 0), (10, 0)], atol=0.6)
    assert (dragged["grade"], false["tip"]) == ("1-1", points_of(3)[0].tolist())
    np.testing.assert_allclose([added["tip"], added["node"]], [(200, 200), (200, 240)], atol=1)
    page.get_by_role("button", name="Undo").tap()
    settle(page, 2)
    expect(page.locator("#sheet [data-find='40']")).to_have_count(0)


def test_the_budget_ends_the_sheets_until_it_is_raised(review, visit):
    page = visit(review, budget=3)
    page.keyboard.type("nnnnn")
    expect(page.locator("#finished")).to_contain_text("budget is spent")
    settle(page, 3)
    page.locator("#budget").fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("#sheet button")).to_have_count(2)


def test_an_answer_that_does_not_arrive_is_named_and_sent_again(review, visit):
    page = visit(review)
    page.route("**/answers", lambda route: route.abort())
    page.keyboard.type("y")
    expect(page.locator("#problem")).to_contain_text("not saved")
    page.keyboard.type("n")
    page.unroute("**/answers")
    settle(page, 1)
    expect(page.locator("#problem")).to_be_hidden()
    assert review.counts() == {"shoot": 1}


def test_a_track_shows_its_sides_and_one_can_be_left_out(tmp_path, visit):
    with closing(orbited(tmp_path / "out")) as review:
        page = visit(review)
        number = int(focus(page).get_attribute("data-find"))
        sides = review.finds[number].sides
        expect(page.locator("#sides button")).to_have_count(len(sides))
        page.keyboard.type("sxy")
        settle(page, 1)
        shown = {review.pictures[side.picture].name for side in (sides[0], *sides[2:])}
        assert written(review.folder, review.split_of(number)).keys() == shown


def test_the_button_tunes_compares_and_exports(review, visit, tmp_path):
    pytest.importorskip("torch")
    page = visit(review)
    page.get_by_role("button", name="Tune").click()
    page.get_by_role("button", name="Start tuning").click()
    expect(page.locator("#stage")).to_contain_text("marked as a shoot yet")
    review.answer([{0: Answer("shoot"), 1: Answer("other"), 30: Answer("shoot", 1)}])
    page.get_by_role("button", name="Start tuning").click()
    expect(page.locator("#tuned")).to_be_visible()
    expect(page.locator("#sample")).to_have_text("On 1 held-out shoots", timeout=300_000)
    expect(page.locator("#outcome")).to_contain_text("not certain")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(tmp_path / "tuned.onnx")
    info = OnnxBackend(tmp_path / "tuned.onnx", "cpu", 1).info
    assert info.provenance[-1]["data"][0]["images"] == 1
    expect(page.locator("#figures td").last).to_have_text(f"{info.threshold:.2f}")
