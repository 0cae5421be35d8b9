"""`tea-perception`: one module a command, each with `add_arguments` and `run`."""

import argparse
import ast
import logging
import sys
from collections.abc import Sequence
from importlib import import_module, resources

from tea_perception.core import errors

VERSION = "0.3.0"
COMMANDS = (
    "detect",
    "pick",
    "check-setup",
    "simulate",
    "score",
    "harvest",
    "report",
    "review",
    "prelabel",
    "train",
    "evaluate",
    "export",
    "calibrate",
    "benchmark",
    "models",
)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(_parse(sys.argv[1:] if argv is None else argv))
    except (errors.InputError, OSError) as error:
        errors.report(error)  # The bare name is that of a command's module.
        return 1
    except KeyboardInterrupt:
        return 130


def _parse(words: Sequence[str]) -> argparse.Namespace:
    """Only the command that is named is imported, since imports are most of a short run."""
    parser = argparse.ArgumentParser(
        prog="tea-perception", description="Graded tea shoots and their 3D picking points."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    named = next((word for word in words if not word.startswith("-")), None)
    for name in COMMANDS:
        stem = name.replace("-", "_")
        source = resources.files(__name__).joinpath(f"{stem}.py").read_bytes()
        about = ast.get_docstring(ast.parse(source))
        command = commands.add_parser(name, help=about, description=about)
        if name == named:
            module = import_module(f"{__name__}.{stem}")
            module.add_arguments(command)
            command.set_defaults(command=module.run)
    return parser.parse_args(words)


def _run(arguments: argparse.Namespace) -> int:
    from tea_perception.cli.guard import exiting_on_termination, protect_inputs

    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format="tea-perception: %(message)s")
    logging.getLogger("tea_perception").setLevel(logging.INFO)
    protect_inputs(arguments)
    with exiting_on_termination():
        return arguments.command(arguments) or 0
