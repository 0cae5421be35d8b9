"""The file that keeps the reported cuts over a restart: SQLite, with a row for each shoot."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.cycle.reports import OUTCOMES, CutReport
from tea_perception.frames.pose import Pose

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"teal", "big")
_POINTS = ("x", "y", "z"), ("tip_x", "tip_y", "tip_z")
_PATIENCE_S = 1.0
"""For a reader that holds the file."""
_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    CREATE TABLE about (frame_id TEXT NOT NULL);
    CREATE TABLE cuts (
        id TEXT PRIMARY KEY, outcome TEXT, grade TEXT, failures INTEGER, arm TEXT, stamp_ns INTEGER,
        x REAL, y REAL, z REAL, tip_x REAL, tip_y REAL, tip_z REAL
    );
"""


class Ledger:
    """Each change is on the disk, whole or not at all, when its method returns."""

    def __init__(self, path: str | Path) -> None:
        """Open one that exists."""
        self.path = Path(path).expanduser().absolute()
        with self._transaction() as db:
            kind, version = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            if kind != _APPLICATION_ID:
                raise InputError(f"{self.path} is not a ledger; name another file")
            if version > VERSION:
                raise InputError(
                    f"the ledger {self.path} has version {version}, and this release reads up to "
                    f"{VERSION}; upgrade tea_perception"
                )
            self.frame_id: str = db.execute("SELECT max(frame_id) FROM about").fetchone()[0]

    @classmethod
    def for_frame(cls, path: str | Path, frame_id: str) -> "Ledger":
        """Open or begin the ledger of cuts in that frame."""
        path, frame_id = Path(path).expanduser().absolute(), frame_id.lstrip("/")
        if not frame_id:
            raise InputError("a ledger needs a target_frame, in which its cuts stay where they are")
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path)) as db, db:
                if not db.execute("PRAGMA page_count").fetchone()[0]:
                    db.executescript(_SCHEMA)
                    db.execute("INSERT INTO about VALUES (?)", [frame_id])
        if (ledger := cls(path)).frame_id != frame_id:
            raise InputError(
                f"the ledger {path} holds cuts in {ledger.frame_id!r}, but target_frame is "
                f"{frame_id!r}; name a new file"
            )
        return ledger

    def read(self) -> list[CutReport]:
        """Return each shoot's last report."""
        with self._transaction() as db:
            rows = db.execute("SELECT * FROM cuts ORDER BY rowid").fetchall()
        for row in rows:
            numbers = all(isinstance(value, int | float) for value in (row[3], *row[5:]))
            if row[1] not in OUTCOMES or row[2] not in GRADES or not numbers:
                raise InputError(f"the ledger {self.path} has a damaged row: {row}")
        return [CutReport(*row[:6], *np.reshape(row[6:], (2, 3))) for row in rows]

    def write(self, reports: Sequence[CutReport]) -> None:
        rows = [
            (r.id, r.outcome, r.grade, r.failures, r.arm, r.stamp_ns, *r.position, *r.tip)
            for r in reports
        ]
        with self._transaction() as db:
            db.executemany("REPLACE INTO cuts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def move(self, shift: Pose) -> None:
        """Move every cut with the scene, which has moved in the target frame."""
        sums = [f"{n} = ? * {x} + ? * {y} + ? * {z} + ?" for x, y, z in _POINTS for n in (x, y, z)]
        matrix = np.column_stack([shift.rotation, shift.translation]).ravel().tolist()
        with self._transaction() as db:
            db.execute(f"UPDATE cuts SET {', '.join(sums)}", matrix * len(_POINTS))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        uri = f"{self.path.as_uri()}?mode=rw"
        with _explained(self.path), closing(sqlite3.connect(uri, _PATIENCE_S, uri=True)) as db, db:
            yield db


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"the ledger {path} cannot be used: {error}") from error
