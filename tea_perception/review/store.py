"""A review's database: its pictures, its finds, and every answer in order."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tea_perception.core.errors import InputError

FILE_NAME = "review.sqlite"
FORMAT_VERSION = 1
_TABLES = f"""
BEGIN;
CREATE TABLE identity AS SELECT hex(randomblob(8)) AS id;
CREATE TABLE sources (digest TEXT PRIMARY KEY);
CREATE TABLE pictures (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE finds (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE steps (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Picture:
    split: str
    name: str
    size_xy: tuple[int, int]


class Store:
    """Pictures, finds and steps are lists of JSON values. Only one process has it open."""

    def __init__(self, folder: Path) -> None:
        self._path = path = folder / FILE_NAME
        if folder.exists() and not path.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} is neither empty nor an earlier review; write elsewhere")
        folder.mkdir(parents=True, exist_ok=True)
        with self._naming_faults():
            self._database = database = sqlite3.connect(path, timeout=0, check_same_thread=False)
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            if not database.execute("SELECT name FROM sqlite_master").fetchall():
                database.executescript(_TABLES)
            (version,) = database.execute("PRAGMA user_version").fetchone()
        if version != FORMAT_VERSION:
            self.close()
            raise InputError(
                f"{path} has format {version}, and this release reads format {FORMAT_VERSION}"
            )

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def together(self) -> Iterator[None]:
        """All changes of the block are on disk when it ends, or none is."""
        with self._naming_faults(), self._database:
            yield

    def read(self, table: str) -> list[Any]:
        with self._naming_faults():
            rows = self._database.execute(f"SELECT json FROM {table} ORDER BY number")
            return [json.loads(text) for (text,) in rows]

    def append(self, table: str, values: Iterable[object]) -> None:
        rows = ((json.dumps(value),) for value in values)
        self._database.executemany(f"INSERT INTO {table} (json) VALUES (?)", rows)

    def drop_last_step(self) -> None:
        self._database.execute("DELETE FROM steps WHERE number = (SELECT max(number) FROM steps)")

    def identity(self) -> str:
        return str(self._database.execute("SELECT id FROM identity").fetchone()[0])

    def has_source(self, digest: str) -> bool:
        query = "SELECT 1 FROM sources WHERE digest = ?"
        return bool(self._database.execute(query, (digest,)).fetchall())

    def add_source(self, digest: str) -> None:
        self._database.execute("INSERT INTO sources VALUES (?)", (digest,))

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if "locked" in str(error):
                raise InputError(f"{self._path} is open in another `review`; stop that") from error
            raise InputError(f"{self._path} cannot be used: {error}") from error
