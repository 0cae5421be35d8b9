"""Judge cuts: against a simulated row's truth, or against real ones that you measured."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from tea_perception.cli.flags import (
    add_json_flag,
    add_pipeline_flags,
    add_standard_flags,
    frames_from,
    settings_from,
)
from tea_perception.core.errors import InputError, needs_extra
from tea_perception.evaluation.bench import score_bench
from tea_perception.evaluation.matching import match
from tea_perception.evaluation.measured import SUFFIXES, MeasuredCuts
from tea_perception.evaluation.scoring import score
from tea_perception.output import records
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings
from tea_perception.simulation.truth import CUTS_FILE, FRAME_ID, Truth, refuse_own_files

_LINES_SUFFIXES = (".json", ".jsonl", ".ndjson")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "truth",
        type=Path,
        metavar="TRUTH",
        help="from `simulate` or `harvest`, its truth.json, or a .csv of measured cuts",
    )
    add(
        "picks",
        type=Path,
        nargs="?",
        metavar="PICKS",
        help="from `pick --json`, or a recording for a .csv (default: pick now)",
    )
    add("--untracked", action="store_true", help="score each frame by itself")
    add_json_flag(parser, "write the figures", ("simulated", "picks"))
    add("--draw", type=Path, metavar="DIR", help="write errors.png")
    add_standard_flags(parser)
    add_pipeline_flags(parser)


def run(arguments: Namespace) -> None:
    measured = arguments.truth.suffix.lower() in SUFFIXES
    figures = (_measured if measured else _simulated)(arguments, settings_from(arguments))
    with records.writing(arguments.json) as write:
        write({"simulated": not measured} | figures)


def _simulated(arguments: Namespace, settings: Settings) -> records.Record:
    truth = Truth.read(arguments.truth)
    folder = arguments.truth if arguments.truth.is_dir() else arguments.truth.parent
    refuse_own_files(folder, arguments.json)
    if picks := arguments.picks or next(folder.glob(CUTS_FILE), None):
        lines = records.read_records(picks)
    else:
        lines = _picked(folder, arguments, replace(settings, target_frame=FRAME_ID))
    runs: list[Iterable[records.Record]]
    runs = [[line] for line in lines] if arguments.untracked else [lines]
    harvests = [match(run, truth, settings.pick_standard) for run in runs or [[]]]
    figures = score(harvests)
    print(f"Simulated\n{figures.table()}")
    if arguments.draw:
        with needs_extra("simulation", "--draw"):
            from tea_perception.evaluation.error_plot import plot_errors
        plot_errors(arguments.draw / "errors.png", harvests, truth)
    return asdict(figures)


def _measured(arguments: Namespace, settings: Settings) -> records.Record:
    if not arguments.picks:
        raise InputError(f"name the recording, or its picks, after {arguments.truth}")
    if arguments.draw or arguments.untracked:
        raise InputError("--draw and --untracked are for simulated rows, not for measured cuts")
    cuts = MeasuredCuts.read(arguments.truth)
    if arguments.picks.suffix.lower() in _LINES_SUFFIXES:
        lines = records.read_records(arguments.picks)
    else:
        lines = _picked(arguments.picks, arguments, settings)
    figures = score_bench(lines, cuts)
    print(f"Measured, in {figures.frame_id}\n{figures.table()}")
    return asdict(figures)


def _picked(source: Path, arguments: Namespace, settings: Settings) -> Iterator[records.Record]:
    pipeline = Pipeline(settings, tracked=not arguments.untracked)
    for frame in frames_from(source, arguments, settings):
        yield records.pick_record(pipeline.process(frame))
