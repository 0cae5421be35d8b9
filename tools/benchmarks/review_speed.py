"""Time the review page in Chromium, with many finds waiting.

    ./run python tools/benchmarks/review_speed.py PHOTOGRAPHS [--finds N]

The finds are made up, at random places. A time runs from the key to the frame that has every crop.
"""

import argparse
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from tea_perception.frames.image_files import images_in, upright_size
from tea_perception.review.finds import Find, Side
from tea_perception.review.folder import Review, Search

_KEYS, _SHEET, _PAUSE_MS = 150, 15, 250
_TIMED_KEY = """async () => {
  const started = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
  await Promise.all([...document.querySelectorAll("#sheet image, #crop image")].map((image) =>
    Object.assign(new Image(), { src: image.getAttribute("href") }).decode()));
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return performance.now() - started;
}"""


def fill(out: Path, photographs: list[Path], count: int) -> None:
    rng, search = np.random.default_rng(0), Search(splits=["train"] * len(photographs))
    sizes_xy = np.array(list(map(upright_size, photographs)))
    for picture in rng.integers(len(photographs), size=count).tolist():
        step_xy = rng.normal(0, 0.03, 2) * sizes_xy[picture]
        points_xy = rng.random(2) * sizes_xy[picture] + np.outer(np.arange(5), step_xy)
        search.finds.append(Find((Side(picture, points_xy),), 1, rng.random()))
    with closing(Review(out)) as review:
        search.files = [Path(shutil.copyfile(path, out / path.name)) for path in photographs]
        review.add_source("made up", search)


def key_times_ms(address: str) -> list[float]:
    with sync_playwright() as playwright:
        quiet = "--disable-gpu", "--disable-quic", "--disable-background-networking"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address, wait_until="networkidle")
        times_ms = []
        for _ in range(_KEYS):
            times_ms.append(page.evaluate(_TIMED_KEY))
            page.wait_for_timeout(_PAUSE_MS)
        assert page.inner_text("#judged") == str(_KEYS)
        return times_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--finds", type=int, default=20_000)
    arguments = parser.parse_args()
    photographs = images_in(arguments.photographs)
    with TemporaryDirectory() as scratch:
        fill(out := Path(scratch, "out"), photographs, arguments.finds)
        words = ["review", str(photographs[0]), str(out), "--port", "0"]
        command = [sys.executable, "-m", "tea_perception", *words]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                print(server.stdout.readline(), end="")
                times_ms = np.array(
                    key_times_ms(re.findall(r"http\S+", server.stdout.readline())[0])
                )
            finally:
                server.terminate()
    for name, own in ("Any key", times_ms), ("A new sheet", times_ms[_SHEET - 1 :: _SHEET]):
        print(f"{name}: median {np.median(own):.0f} ms, longest {own.max():.0f} ms, of {len(own)}")


if __name__ == "__main__":
    main()
