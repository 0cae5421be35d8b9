"""Train a model on labelled photographs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import add_flags, given
from tea_perception.detection.model_info import SHIPPED_WEIGHTS
from tea_perception.errors import InputError, needs_extra
from tea_perception.training.recipe import PRESETS, Recipe, recipe_from


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, action="append", default=[], metavar="DIR", help="a labelled data set")
    add("--share", type=float, nargs="+", help="the weight of each --data (default: equal)")
    add(
        "--background",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="images without shoots",
    )
    add("--corrections", type=Path, metavar="JSON", help="repairs to the first data set's labels")
    add("--out", type=Path, metavar="DIR", help="the run's folder (default: the next in runs/)")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--from", dest="initial", type=Path, metavar="MODEL", help="default: the shipped model")
    start("--preset", choices=PRESETS, help="start from random weights, with this recipe")
    start("--resume", type=Path, metavar="DIR", help="continue a run with its own settings")
    add_flags(parser, Recipe, "recipe")


def run(arguments: Namespace) -> None:
    with needs_extra("train", "training"):
        from tea_perception.training import loop, plan

    if arguments.resume:
        if arguments.data or given(arguments, Recipe):
            raise InputError("--resume keeps the run's own data and recipe, and takes no others")
        model = loop.resume(arguments.resume)
    else:
        sources = plan.weigh_sources(
            arguments.data, arguments.share, arguments.background, arguments.corrections
        )
        initial = None if arguments.preset else str(arguments.initial or SHIPPED_WEIGHTS)
        recipe = recipe_from(arguments.preset, given(arguments, Recipe))
        model = loop.start(arguments.out, plan.Plan(sources, initial, recipe))
    print(f"wrote {model}")
