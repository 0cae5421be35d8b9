"""Time each stage of the pipeline on a recording."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from tea_perception.cli.flags import add_json_flag, add_pipeline_flags, frames_from, settings_from
from tea_perception.evaluation.benchmark import Stopwatch
from tea_perception.output import records
from tea_perception.sources.opening import BUNDLED


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, nargs="?", default=BUNDLED, help="default: a simulated row")
    add("--frames", type=int, default=200, metavar="N", help="default: 200")
    add("--threads", type=int, metavar="N", help="of the network (default: 2)")
    add_json_flag(parser, "write the figures", ("hardware", "stages_ms"))
    add_pipeline_flags(parser)


def run(arguments: Namespace) -> None:
    settings = settings_from(arguments)
    stopwatch = Stopwatch(frames_from(arguments.source, arguments, settings), settings)
    stopwatch.run(arguments.frames)
    timings = stopwatch.timings()
    print(timings.table())
    with records.writing(arguments.json) as write:
        write(asdict(timings))
