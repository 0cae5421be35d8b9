"""The page's requests. They name finds and pictures by number, never by path."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import waitress
from flask import Flask, Response, abort, request, send_file

from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.labels.verdicts import SHOOT
from tea_perception.review import crops
from tea_perception.review.access import HEADERS, Access
from tea_perception.review.answers import Answer, index, pixel
from tea_perception.review.finds import Find
from tea_perception.review.folder import Review
from tea_perception.review.tuner import Tuner

MAX_REQUEST_BYTES = 2**20
_WAITING_SENT = 96
"""A sheet, and enough behind it for the page to fetch their crops ahead."""
_LEAST_MARK_PX = 3

Json = dict[str, Any]


def serve(app: Flask, listening: socket.socket, access: Access) -> None:
    """Until Ctrl-C."""
    # A sheet's crops are asked for all at once, and are meant to queue.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    limit = 2 * MAX_REQUEST_BYTES
    waitress.serve(app, sockets=[listening], url_prefix=access.prefix, max_request_body_size=limit)


def create_app(review: Review, tuner: Tuner, access: Access, budget: int) -> Flask:
    app = Flask(__name__, static_folder="page")
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    _guard(app, access)
    _add_answers(app, review, budget)
    _add_pictures(app, review)
    _add_tuning(app, tuner)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    return app


def _guard(app: Flask, access: Access) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        # Waitress also serves a path that lacks the prefix.
        if not request.environ["REQUEST_URI"].startswith(f"{access.prefix}/"):
            abort(404)
        if not access.allows(request):
            abort(403, "This page takes no requests from other sites.")

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(OSError, lambda error: ({"error": str(error)}, 500))


def _add_answers(app: Flask, review: Review, budget: int) -> None:
    lock = threading.Lock()

    def posted() -> Json:
        with _naming_faults():
            if request.get_json()["review"] != review.identity:
                raise InputError("this page is of another review")
        return dict(request.get_json())

    def state(changed: list[int]) -> Json:
        return {
            "review": review.identity,
            "name": review.folder.resolve().name,
            "budget": budget,
            "crop": crops.CROP.size_xy,
            "grades": GRADES,
            "counts": review.counts(),
            "left": len(waiting := review.waiting()),
            "pictures": len(review.pictures),
            "waiting": waiting[:_WAITING_SENT],
            "changed": [_described(review, number) for number in changed],
        }

    @app.get("/state")
    def current() -> Json:
        with lock:
            return state([])

    @app.get("/finds")
    def finds() -> list[Json]:
        numbers = request.args.getlist("number", int)[:_WAITING_SENT]
        with lock:
            return [_described(review, index(n, len(review.finds), "find")) for n in numbers]

    @app.get("/pictures/<int:number>")
    def picture(number: int) -> Json:
        with lock:
            own = review.pictures[index(number, len(review.pictures), "picture")]
            judged = [
                _described(review, find)
                for find in review.answers
                if any(side.picture == number for side in review.finds[find].sides)
            ]
        return {"name": own.name, "size": own.size_xy, "judged": judged}

    @app.post("/answers")
    def answer() -> Json:
        def checked(given: Json) -> tuple[int, Answer]:
            number = index(given["find"], len(review.finds), "find")
            return number, Answer.from_dict(given, review.finds[number])

        with lock:
            with _naming_faults():
                steps = [dict(map(checked, step)) for step in posted()["steps"] if step]
            review.answer(steps)
            return state(list({number for step in steps for number in step}))

    @app.post("/finds")
    def add() -> Json:
        with lock:
            with _naming_faults():
                given = posted()
                number = index(given["picture"], len(review.pictures), "picture")
                tip_xy, node_xy = pixel(given["tip"]), pixel(given["node"])
            if np.hypot(*(tip_xy - node_xy)) < _LEAST_MARK_PX:
                raise InputError("the tip and the node must be apart")
            new = len(review.finds)
            review.answer([{new: Answer(SHOOT)}], [Find.marked(number, tip_xy, node_xy)])
            return state([new])

    @app.post("/undo")
    def undo() -> Json:
        posted()
        with lock:
            return state(review.undo())


def _add_pictures(app: Flask, review: Review) -> None:
    def jpeg(content: bytes) -> Response:
        headers = {"Cache-Control": "private, max-age=3600"}
        return Response(content, mimetype="image/jpeg", headers=headers)

    @app.get("/finds/<int:number>/<int:side>.jpg")
    def crop(number: int, side: int) -> Response:
        find = review.finds[index(number, len(review.finds), "find")]
        path = review.path_of(find.sides[index(side, len(find.sides), "side")].picture)
        return jpeg(crops.crop_jpeg(path, crops.crop_matrix(find, side)))

    @app.get("/pictures/<int:number>.jpg")
    def whole(number: int) -> Response:
        path = review.path_of(index(number, len(review.pictures), "picture"))
        return jpeg(crops.whole_jpeg(path))


def _add_tuning(app: Flask, tuner: Tuner) -> None:
    app.add_url_rule("/tuning", "tuning", tuner.status)

    @app.post("/tuning")
    def start_or_stop() -> Json:
        with _naming_faults():
            wanted = request.get_json()["running"]
        (tuner.start if wanted else tuner.stop)()
        return tuner.status()

    @app.get("/tuning/model.onnx")
    def model() -> Response:
        return send_file(tuner.model() or abort(404), as_attachment=True)


def _described(review: Review, number: int) -> Json:
    find, answer = review.finds[number], review.answers.get(number)
    points_xy = (answer or Answer(SHOOT)).points_xy(find).round(1).tolist()
    sides = [
        {"picture": side.picture, "points": xy, "matrix": crops.crop_matrix(find, n).tolist()}
        for n, (side, xy) in enumerate(zip(find.sides, points_xy, strict=True))
    ]
    own = {"number": number, "grade": find.grade, "added": find.rank is None, "sides": sides}
    return own | {"answer": answer and answer.to_dict()}


@contextmanager
def _naming_faults() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the request lacks {error}") from error
    except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"the request is malformed: {error}") from error
