"""A table of real cuts, measured with a pointer."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows
from tea_perception.core.errors import InputError, InputErrors
from tea_perception.core.grades import GRADES
from tea_perception.core.tables import Row, read_table

SUFFIXES = (".csv", ".tsv", ".txt")
MAX_CUTS = 5000
_PLAIN = ["x", "y", "z", "grade"]
_UNITS = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}
_AXIS = re.compile(r"([xyz])\W*_?(m|cm|mm|)\W*")
_NO_COMMENT = re.compile(r"#(\d+|[^\s\da-z.+-][^\sa-z]*)")
"""A row's number, or a spreadsheet's error in any language: `#3`, `#N/A`, `#WERT!`, `####`."""


@dataclass(frozen=True)
class MeasuredCuts(Rows):
    position: Floats
    """(N, 3) in metres, in the frame of the picks."""
    grade: Ints

    @classmethod
    def read(cls, path: Path) -> "MeasuredCuts":
        """Read `x,y,z,grade`. A header may reorder them, add others, and name `x_mm` and so on."""
        names, rows = _below_header(read_table(path))
        axes, grade = _columns(path, names)
        if not 0 < len(rows) <= MAX_CUTS:
            raise InputError(f"{path} has {len(rows)} cuts, and needs from 1 to {MAX_CUTS:,}")
        positions, grades, problems = [], [], []
        for number, cells in rows:
            try:
                if any(cells[len(names) :]) or len(cells) <= max(grade, *axes):
                    raise ValueError(f"it has {len(cells)} columns, not {', '.join(names)}")
                positions.append([_number(names[at], cells[at]) * axes[at] for at in axes])
                grades.append(_grade(cells[grade]))
            except ValueError as error:
                problems.append(f"{path}, line {number}: {error}")
        if problems:
            raise InputErrors(problems)
        _refuse_thousands(path, rows, [at for at in axes if axes[at] == _UNITS["mm"]])
        return cls(np.array(positions), np.array(grades))


def _below_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the columns' names and the cuts. What stands above a header is a title."""
    names = _PLAIN
    for index, (_, cells) in enumerate(rows):
        lowered = [cell.lower().lstrip("# ") or cell for cell in cells]
        if "grade" in lowered and sum(map(bool, cells)) > 2:
            names, rows = lowered, rows[index + 1 :]
            break
    return names, [row for row in rows if not _is_comment(row[1])]


def _is_comment(cells: list[str]) -> bool:
    in_a_cut = _NO_COMMENT.fullmatch(cells[0]) and any(cells[1:])
    return cells[0].startswith("#") and not in_a_cut


def _columns(path: Path, names: list[str]) -> tuple[dict[int, float], int]:
    """Return the columns of x, y and z, each with its unit in metres, and that of the grade."""
    found = sorted((m[1], at, m[2]) for at, m in enumerate(map(_AXIS.fullmatch, names)) if m)
    units = {_UNITS[unit] for *_, unit in found}
    if [axis for axis, *_ in found] != [*"xyz"] or len(units) > 1 or names.count("grade") > 1:
        raise InputError(
            f"{path} needs columns x, y and z, or x_mm, y_mm and z_mm, and grade, each once: "
            f"not {names}"
        )
    return {at: _UNITS[unit] for _, at, unit in found}, names.index("grade")


def _number(name: str, cell: str) -> float:
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError(f"{name} is {cell[:40]!r}, which is not a number") from None
    if not math.isfinite(value):
        raise ValueError(f"{name} is {cell!r}, which is not finite")
    return value


def _refuse_thousands(path: Path, rows: list[Row], columns: list[int]) -> None:
    """`1,250` mm has a decimal comma only if another cell shows that this is the table's way."""
    commas = [(number, cells[at]) for number, cells in rows for at in columns if "," in cells[at]]
    if commas and all(re.fullmatch(r"\D?[1-9]\d?,\d{3}", cell) for _, cell in commas):
        number, cell = commas[0]
        raise InputError(
            f"{path}, line {number}: the comma in {cell!r} may mark thousands or decimals. "
            "Save the numbers without it."
        )


def _grade(cell: str) -> int:
    if cell not in GRADES:
        raise ValueError(
            f"grade is {cell[:40]!r}, not one of {', '.join(GRADES)}. In a spreadsheet, make that "
            "column text, or 1-1 becomes a date."
        )
    return GRADES.index(cell)
