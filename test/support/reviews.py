"""Small reviews of drawn shoots, and their page on a port of the test's own."""

import json
import threading
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from waitress import create_server

from support.scenes import orbit, pipeline, view
from tea_perception.frames.image_files import write_rgb
from tea_perception.review.access import Access
from tea_perception.review.finds import Find, Side
from tea_perception.review.folder import Review, Search
from tea_perception.review.server import create_app
from tea_perception.review.tracks import search_tracks
from tea_perception.review.tuner import Tuner

A_PICTURE = 10
NAMES = ("<img src=x onerror=alert(1)>茶.png", "verdicts.png", "c.png", "held.png")


def points_of(number):
    """Each shoot lies on its side, with its tip to the right and its points 20 px apart."""
    tip = 130 + 160 * (number % 2), 30 + 45 * (number % A_PICTURE // 2)
    return np.add(tip, np.outer(np.arange(5), (-20.0, 0)))


def drawn(folder):
    """Return a review of 40 finds, in the order of their numbers. The last ten are held out."""
    review, search = Review(folder), Search(splits=["train"] * 3 + ["val"])
    with TemporaryDirectory(dir=folder) as scratch:
        for picture, name in enumerate(NAMES):
            rgb = np.full((256, 320, 3), (20, 60, 30), np.uint8)
            for number in range(picture * A_PICTURE, (picture + 1) * A_PICTURE):
                tip, *_, lowest = points_of(number).astype(int).tolist()
                cv2.line(rgb, tip, lowest, (120, 220, 80), 4)
                cv2.circle(rgb, tip, 4, (255, 0, 0), -1)
                search.finds.append(Find((Side(picture, points_of(number)),), 1, float(number)))
            search.files.append(Path(scratch, name))
            write_rgb(search.files[-1], rgb)
        review.add_source("drawn", search)
    return review


def app_of(review, access=None, budget=1000, model="", steps=2):
    tuner = Tuner(review, model, steps, ())
    return create_app(review, tuner, access or Access(), budget), tuner


@contextmanager
def served(review, access=None, **options):
    access = access or Access()
    app, tuner = app_of(review, access, **options)
    with access.listen(0) as listening:
        server = create_server(app, sockets=[listening], url_prefix=access.prefix)
        server.adj.asyncore_loop_timeout = 0.05
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            yield access.address(listening.getsockname()[1])
        finally:
            tuner.stop()
            server.task_dispatcher.shutdown()
            server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
            thread.join()


def written(folder, split="train"):
    return json.loads((folder / split / "verdicts.json").read_text())


def tracked(folder, frames):
    review = Review(folder)
    with TemporaryDirectory(dir=folder) as scratch:
        rng = np.random.default_rng(0)
        review.add_source("row", search_tracks(Path("row"), frames, pipeline(), Path(scratch), rng))
    return review


def orbited(folder):
    """Return a review of the tracks of `THREE`, seen from seven sides."""
    return tracked(folder, [view(index=n, pose=orbit(15 * n - 45)) for n in range(7)])
