"""CSV files as spreadsheets save them."""

import csv
import io
import json
import unicodedata
from pathlib import Path

from tea_perception.core.errors import InputError

Row = tuple[int, list[str]]
"""The number of its first line, and its cells."""


def read_table(path: Path) -> list[Row]:
    """Return the rows and columns that hold something. Commas, semicolons or tabs part them."""
    data = path.read_bytes()
    # This tells UTF-8, UTF-16 and UTF-32 apart. In any other code page, only ASCII cells are right.
    text = unicodedata.normalize("NFKC", data.decode(json.detect_encoding(data), "replace"))
    try:
        # A title, or a decimal comma, may hold another of the signs, so each is tried on the whole.
        delimiter = max(";\t,", key=lambda sign: sum(map(_is_parted, _rows(text, sign))))
        return _without_empty_columns(_rows(text, delimiter, strict=True))
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file, or has a stray quote: {error}") from error


def _rows(text: str, delimiter: str, *, strict: bool = False) -> list[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows, number = [], 1
    for cells in reader:
        if any(stripped := [cell.strip() for cell in cells]):
            rows.append((number, stripped))
        number = reader.line_num + 1
    return rows


def _is_parted(row: Row) -> bool:
    _, cells = row
    return len(cells) > 2 and not {";", "\t"} & set("".join(cells[:3]))


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    used = {at for _, cells in rows for at, cell in enumerate(cells) if cell}
    return [(number, [c for at, c in enumerate(cells) if at in used]) for number, cells in rows]
