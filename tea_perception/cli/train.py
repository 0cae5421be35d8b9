"""Train a model on labelled photographs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import add_flags, given
from tea_perception.core.errors import InputError, needs_extra
from tea_perception.models.catalogue import ARCHITECTURES
from tea_perception.training.presets import PRESET_NAMES
from tea_perception.training.recipe import Recipe


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, action="append", default=[], metavar="DIR", help="a labelled data set")
    add(
        "--stream",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder that `simulate --stream` fills",
    )
    add("--share", type=float, nargs="+", help="weights of --data, then --stream (default: equal)")
    add(
        "--background",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="images with nothing to find",
    )
    add("--corrections", type=Path, metavar="JSON", help="repairs to the first data set's labels")
    add("--out", type=Path, metavar="DIR", help="the run's folder (default: the next in runs/)")
    add("--network", choices=ARCHITECTURES, help="default: that of --from, or the shoot network")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--from", dest="initial", type=Path, metavar="MODEL", help="default: the shipped model")
    start("--preset", choices=PRESET_NAMES, help="start from random weights, with this recipe")
    start("--resume", type=Path, metavar="DIR", help="continue a run with its own settings")
    add_flags(parser, Recipe, "recipe (a preset or a disease network has its own defaults)")


def run(arguments: Namespace) -> None:
    with needs_extra("train", "training"):
        from tea_perception.training import loop, planning

    if arguments.resume:
        if arguments.data or arguments.stream or arguments.network or given(arguments, Recipe):
            raise InputError("--resume keeps the run's own data and recipe, and takes no others")
        model = loop.resume(arguments.resume)
    else:
        sources = planning.weigh_sources(
            arguments.data,
            arguments.stream,
            arguments.share,
            arguments.background,
            arguments.corrections,
        )
        start = arguments.network, arguments.preset, arguments.initial
        plan, info = planning.plan_run(sources, *start, given(arguments, Recipe))
        model = loop.start(arguments.out, plan, info)
    print(f"wrote {model}")
