"""`tea-perception`: one module a command, each with `add_arguments` and `run`."""

import argparse
import logging
import sys
from collections.abc import Sequence

from tea_perception.cli import (
    benchmark,
    calibrate,
    detect,
    evaluate,
    export,
    models,
    pick,
    prelabel,
    score,
    simulate,
    train,
)
from tea_perception.cli.guard import exiting_on_termination, protect_inputs
from tea_perception.core.errors import InputError, report

COMMANDS = (
    detect,
    pick,
    simulate,
    score,
    prelabel,
    train,
    evaluate,
    export,
    calibrate,
    benchmark,
    models,
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tea-perception", description="Graded tea shoots and their 3D picking points."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    arguments = parser.parse_args(argv)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format="tea-perception: %(message)s")
    logging.getLogger("tea_perception").setLevel(logging.INFO)
    try:
        protect_inputs(arguments)
        with exiting_on_termination():
            return arguments.command(arguments) or 0
    except (InputError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
