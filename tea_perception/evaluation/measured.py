"""A table of real cuts, measured with a pointer."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Rows
from tea_perception.core.errors import InputError, InputErrors
from tea_perception.core.grades import grade_named

MAX_CUTS = 5000
_PLAIN = ["x", "y", "z", "grade"]
_UNITS = {"": 1.0, "_m": 1.0, "_mm": 0.001}


@dataclass(frozen=True)
class MeasuredCuts(Rows):
    position: Floats
    """(N, 3) in metres, in the frame of the picks."""
    grade: Ints

    @classmethod
    def read(cls, path: Path) -> "MeasuredCuts":
        """Read `x,y,z,grade`. A header may reorder them, add others, and name `x_mm` and so on."""
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        rows = _rows(path, lines)
        names = [cell.lower() for cell in rows[0][1]] if rows else []
        names = [cell.lower() for cell in rows.pop(0)[1]] if "grade" in names else _PLAIN
        unit = next((u for u in _UNITS if {f"{axis}{u}" for axis in "xyz"} <= {*names}), None)
        if unit is None:
            raise InputError(
                f"{path} needs columns x, y and z, or x_mm, y_mm and z_mm: not {names}"
            )
        if not 0 < len(rows) <= MAX_CUTS:
            raise InputError(f"{path} has {len(rows)} cuts, and needs from 1 to {MAX_CUTS:,}")
        positions, grades, problems = [], [], []
        for number, cells in rows:
            try:
                if len(cells) != len(names):
                    raise ValueError(f"it has {len(cells)} columns, not {', '.join(names)}")
                row = dict(zip(names, cells, strict=True))
                positions.append([float(row[f"{axis}{unit}"].replace(",", ".")) for axis in "xyz"])
                if not np.isfinite(positions[-1]).all():
                    raise ValueError("its position is not finite")
                grades.append(grade_named(row["grade"]))
            except ValueError as error:
                problems.append(f"{path}, line {number}: {error}")
        if problems:
            raise InputErrors(problems)
        return cls(np.array(positions) * _UNITS[unit], np.array(grades))


def _rows(path: Path, lines: list[str]) -> list[tuple[int, list[str]]]:
    """Return the lines that hold something, with their numbers."""
    kept = [(n, line) for n, line in enumerate(lines, 1) if line.strip(" \t,;")[:1] not in "#"]
    # Where the comma is the decimal sign, spreadsheets part the columns by semicolons.
    delimiter = next((sign for sign in ";\t" if kept and sign in kept[0][1]), ",")
    try:
        return [
            (number, [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))])
            for number, line in kept
        ]
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}") from error
