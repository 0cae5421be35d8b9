"""Find picking points in a bag or a frame folder, without ROS."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import (
    add_json_flag,
    add_pipeline_flags,
    add_standard_flags,
    frames_from,
    settings_from,
)
from tea_perception.core.errors import report
from tea_perception.frames.image_files import write_rgb
from tea_perception.output import records
from tea_perception.output.checks import Tally
from tea_perception.output.drawing import draw_picks
from tea_perception.pipeline import Pipeline
from tea_perception.setup_check.figures import setup_figures


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("--untracked", action="store_true", help="each frame's own observations")
    parser.add_argument("--cameras", nargs="+", metavar="NAME", help="several of a bag, as one map")
    add_json_flag(parser, "write a line a frame", records.FULL_RECORD_KEYS)
    parser.add_argument("--draw", type=Path, metavar="DIR", help="write a picture a frame")
    add_standard_flags(parser)
    add_pipeline_flags(parser)


def run(arguments: Namespace) -> None:
    settings = settings_from(arguments)
    frames = frames_from(arguments.source, arguments, settings)
    pipeline = Pipeline(settings, tracked=not arguments.untracked, id_prefix="shoot")
    tally = Tally()
    with records.writing(arguments.json) as write:
        for count, frame in enumerate(frames, 1):
            result = pipeline.process(frame)
            tally.add(result.checks)
            if arguments.json:
                write(records.full_record(result))
            if arguments.draw:
                write_rgb(arguments.draw / f"picks_{count:06}.jpg", draw_picks(frame, result))
            withheld = ", ".join(f"{n} {reason}" for reason, n in result.withheld.items())
            taken = f"{frame.stamp:.3f} s {frame.source}".strip()
            print(f"{taken}: {len(result.picks)} picks; withheld: {withheld or 'none'}")
    if tally.frames and settings.target_frame:
        figures = setup_figures(result.checks.setup)
        print("set-up: " + "; ".join(f"{name} {value}" for name, value in figures.items()))
    print(tally.summary())
    for fault in tally.faults():
        report(fault)
    if tally.frames < settings.confirm_frames and not arguments.untracked:
        report(f"a pick needs {settings.confirm_frames} frames to be confirmed; try --untracked")
