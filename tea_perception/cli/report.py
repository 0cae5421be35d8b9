"""Count a ledger's cuts by grade along the row, as CSV and a map."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.cycle.ledger import Ledger
from tea_perception.frames.image_files import write_rgb
from tea_perception.output.yields import draw_map, table

MAP = "map.png"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="LEDGER", help="the file of the node's `ledger` parameter")
    add("--step", type=float, default=1.0, metavar="M", help="a stretch of row (default: 1 m)")
    add("--draw", type=Path, metavar="DIR", help=f"write {MAP}")


def run(arguments: Namespace) -> None:
    if not 0.01 <= arguments.step <= 1e6:
        raise InputError(f"--step must be from 0.01 to 1e+06 m, not {arguments.step}")
    ledger = Ledger(arguments.path)
    reports = ledger.read()
    print(table(reports, arguments.step), end="")
    if arguments.draw:
        write_rgb(arguments.draw / MAP, draw_map(reports, ledger.frame_id))
