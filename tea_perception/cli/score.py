"""Judge the cuts of a simulated recording: good cuts and yield."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from tea_perception.cli.flags import add_pipeline_flags, frames_from, settings_from
from tea_perception.core.errors import needs_extra
from tea_perception.core.grades import GRADES
from tea_perception.evaluation.matching import match
from tea_perception.evaluation.scoring import score
from tea_perception.output import records
from tea_perception.pipeline import Pipeline
from tea_perception.simulation.truth import FRAME_ID, Truth


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", type=Path, metavar="RECORDING", help="from `simulate`, or its truth.json")
    add(
        "picks",
        type=Path,
        nargs="?",
        metavar="PICKS",
        help="from `pick --json` (default: pick now)",
    )
    add("--untracked", action="store_true", help="score each frame by itself")
    add("--pick-standard", choices=GRADES, help="default: the one that PICKS states")
    add("--json", type=Path, metavar="FILE", help="write the figures")
    add("--draw", type=Path, metavar="DIR", help="write errors.png")
    add_pipeline_flags(parser)


def run(arguments: Namespace) -> None:
    settings, truth = settings_from(arguments), Truth.read(arguments.recording)
    folder = arguments.recording if arguments.recording.is_dir() else arguments.recording.parent
    lines: Iterable[records.Record]
    if arguments.picks:
        lines = records.read_records(arguments.picks)
    else:
        settings = replace(settings, target_frame=FRAME_ID)
        pipeline = Pipeline(settings, tracked=not arguments.untracked)
        frames = frames_from(folder, arguments, settings)
        lines = (records.pick_record(pipeline.process(frame)) for frame in frames)
    runs = [[line] for line in lines] if arguments.untracked else [lines]
    harvests = [match(run, truth, settings.pick_standard) for run in runs or [[]]]
    figures = score(harvests)
    print(f"Simulated\n{figures.table()}")
    with records.writing(arguments.json) as write:
        write({"simulated": True} | asdict(figures))
    if arguments.draw:
        with needs_extra("simulation", "--draw"):
            from tea_perception.evaluation.error_plot import plot_errors
        plot_errors(arguments.draw / "errors.png", harvests, truth)
