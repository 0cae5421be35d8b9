"""Estimate the hand-eye error, the images' time offset and depth's scale from a bag."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tea_perception.cli.flags import add_json_flag, add_recording_flags, settings_from
from tea_perception.core.errors import InputError, needs_extra
from tea_perception.output import records
from tea_perception.setup_check import report
from tea_perception.setup_check.estimate import ROUNDS, estimate_setup
from tea_perception.setup_check.recording import read_recording

PICTURE = "residuals.png"
_log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("bag", type=Path, metavar="BAG", help="10 to 30 s in which the camera turns over a bush")
    add_json_flag(parser, "write the estimate", report.JSON_KEYS)
    add("--draw", type=Path, metavar="DIR", help=f"write {PICTURE}")
    add("--link", default="", metavar="F", help="the frame that you place (default: by its name)")
    add_recording_flags(parser)


def run(arguments: Namespace) -> None:
    settings = replace(settings_from(arguments), reach_frame="")
    if not settings.target_frame:
        raise InputError("name a frame that is fixed to the ground, such as --target-frame odom")
    if arguments.draw:
        with needs_extra("plots", "--draw"):
            from tea_perception.setup_check.plot import plot_residuals

    topics = arguments.color_topic, arguments.depth_topic, arguments.tf_topic
    with _progress("reading") as tick:
        recording = read_recording(arguments.bag, settings, topics, arguments.link, tick)
    with _progress("matching", len(ROUNDS) * len(recording.views)) as tick:
        estimate = estimate_setup(recording, tick)
    print(report.to_text(estimate, recording.mount))
    with records.writing(arguments.json) as write:
        write(report.to_json(estimate, recording.mount))
    if arguments.draw:
        plot_residuals(arguments.draw / PICTURE, estimate)


@contextmanager
def _progress(stage: str, total: int | None = None) -> Iterator[Callable[[], object]]:
    """Yield a function to call for each view. A robot without tqdm gets a line for each stage."""
    try:
        from tqdm import tqdm
    except ImportError:
        _log.info("%s the views", stage)
        yield lambda: None
    else:
        with tqdm(desc=stage, total=total, unit=" views", disable=None, leave=False) as bar:
            yield bar.update
