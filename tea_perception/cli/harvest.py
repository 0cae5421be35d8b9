"""Pick a simulated row in closed loop: survey, cut, look again, and check each cut."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from tea_perception.cli.flags import (
    add_flags,
    add_json_flag,
    add_model_flags,
    add_standard_flags,
    given,
    settings_from,
)
from tea_perception.core.errors import InputError, needs_extra, report
from tea_perception.frames.frame import NS
from tea_perception.frames.image_files import write_rgb
from tea_perception.output import records
from tea_perception.output.checks import count_figures
from tea_perception.output.drawing import draw_picks
from tea_perception.simulation.harvest.options import Plan, Robot
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.truth import prepare_folder, refuse_own_files

PICTURE = "harvest.jpg"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("out", type=Path, metavar="OUT", help=f"gets truth.json, cuts.jsonl and {PICTURE}")
    add_json_flag(parser, "write a line a view, as `pick` does", records.FULL_RECORD_KEYS)
    add("--draw", type=Path, metavar="DIR", help="write a picture a view")
    add("--params", type=Path, metavar="YAML", help="the node's parameter file")
    add("--arms", nargs="+", metavar="NAME", help="several arms, such as `left right`")
    add("--servo-delay", type=float, metavar="S", help="follow each shoot, and cut so much later")
    add(
        "--ledger",
        type=Path,
        dest="ledger_file",
        metavar="FILE",
        help="keep the cuts, for `report`",
    )
    add_standard_flags(parser)
    add_model_flags(parser)
    add_flags(parser, Plan, "planner")
    add_flags(parser, Robot, "robot")
    add_flags(parser, Scenario, "row and survey", omitted=["compressed", "motion"])


def run(arguments: Namespace) -> None:
    with needs_extra("simulation", "a harvest"):
        from tqdm import tqdm

        from tea_perception.evaluation.harvest_picture import before_and_after
        from tea_perception.evaluation.harvest_report import Outcome
        from tea_perception.simulation.harvest.row import Row
        from tea_perception.simulation.harvest.session import harvesting, parked_pipeline
        from tea_perception.simulation.scene import Scene

    scenario, plan = Scenario(**given(arguments, Scenario)), Plan(**given(arguments, Plan))
    robot, out = Robot(**given(arguments, Robot)), arguments.out
    settings, ledger = settings_from(arguments), arguments.ledger_file
    if ledger and ledger.expanduser().exists():
        raise InputError(f"{ledger} already exists, and simulated cuts go only into a new ledger")
    refuse_own_files(out, arguments.json)
    prepare_folder(out)
    pipeline = parked_pipeline(settings, scenario, plan, ledger=ledger or "")
    scene = Scene(scenario)
    middle = scene.poses[len(scene.poses) // 2]
    with closing(Row(scene, robot)) as row, records.writing(arguments.json) as write:
        before = row.photograph(middle)[0]
        for frame, result in tqdm(harvesting(row, pipeline, plan), unit=" views", disable=None):
            if arguments.json:
                write(records.full_record(result))
            if arguments.draw:
                write_rgb(arguments.draw / f"view_{row.views:04}.jpg", draw_picks(frame, result))
        if result.checks.fault:
            report(f"the harvest stopped: {result.checks.fault}")
        after = row.photograph(middle)[0]
    outcome = Outcome.of(row, pipeline.settings.pick_standard, pipeline.settings.trim)
    cuts = outcome.harvest.matches
    write_rgb(out / PICTURE, before_and_after(before, after, cuts, scene.sensor.camera, middle))
    outcome.write(out, row)
    print(f"Simulated\n{outcome.report().table()}\n\nAs the robot counts them")
    for name, value in count_figures(pipeline.counts).items():
        print(f"{name.capitalize():12}{value}")
    print(f"\nSimulated time: {(row.now_ns - scene.stamps_ns[0]) / NS:.0f} s")
    print(f"wrote {out}")
