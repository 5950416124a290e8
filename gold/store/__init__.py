"""The store is the project's SQLite file, with its connections, transactions and migrations.

Format version N is reached by running `schema/N/*.sql` in name order, in one transaction. A
released version's folder never changes: a change to the schema is a new folder.
"""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

from council.errors import CouncilError, InputError

SCHEMA = Path(__file__).parent / "schema"
OLDEST_SQLITE = (3, 35)
APPLICATION_ID = int.from_bytes(b"CNCL")

Item = TypeVar("Item")


class Store:
    """A store is safe to share between threads, because each gets a connection of its own."""

    def __init__(self, path: Path, *, copy: Path | None = None) -> None:
        """Open the database at `path`, or else a `copy` that stands in for it."""
        self.path, self.file = path, copy or path
        self._local = threading.local()
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise CouncilError(
                f"council needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python "
                f"has {sqlite3.sqlite_version}. Use a newer build of Python, such as uv's or conda's"
            )
        try:
            self._migrate()
        except sqlite3.DatabaseError as error:
            self.close()
            raise InputError(path, None, _why_not_open(path.parent) or str(error)) from error

    @property
    def db(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        if db is None:
            db = self._local.db = sqlite3.connect(self.file, timeout=60, isolation_level=None)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA secure_delete = ON")  # Builds differ, and `remove` relies on it.
            db.execute("PRAGMA cache_size = -65536")
        return db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Open a transaction that writes all or nothing, and is on disk when the outermost block
        ends.
        """
        with self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def write_in_batches(
        self, items: Iterable[Item], write: Callable[[list[Item]], object], size: int = 2000
    ) -> None:
        """Write a long job in short transactions, so that no reviewer waits long for the lock."""
        waiting, pause = iter(items), 0.0
        while batch := list(islice(waiting, size)):
            # SQLite keeps no queue. A waiting writer polls, and gets in only during a pause.
            time.sleep(pause)
            with self.writing():
                started = time.monotonic()
                write(batch)
            pause = (time.monotonic() - started) / 4

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Open a transaction that sees one snapshot, whatever others write meanwhile."""
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        db = self.db
        if db.in_transaction:
            yield db
            return
        db.execute(begin)
        with db:
            yield db

    @contextmanager
    def unsynced(self) -> Iterator[None]:
        """Let this thread's commits not wait for the disk. Use it for what can be derived again.

        A power cut may then lose the last few transactions, but never a part of one.
        """
        self.db.execute("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            self.db.execute("PRAGMA synchronous = FULL")

    @property
    def foreign_commits(self) -> int:
        """Return a number that changes whenever another thread or process has written."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def get(self, name: str) -> str | None:
        row = self.db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        if db := vars(self._local).pop("db", None):
            db.close()

    def _migrate(self) -> None:
        latest = latest_format()
        if self._version(latest) == latest:
            return
        self.db.execute("PRAGMA journal_mode = WAL")
        with self.writing() as db:
            for version in range(self._version(latest) + 1, latest + 1):
                for script in sorted((SCHEMA / str(version)).glob("*.sql")):
                    for statement in _statements(script.read_text(encoding="utf-8")):
                        db.execute(statement)
            db.execute(f"PRAGMA user_version = {latest}")
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")

    def _version(self, latest: int) -> int:
        version, owner, tables = self.db.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise InputError(self.path, None, "this is another program's database")
        if version > latest:
            raise InputError(
                self.path,
                None,
                f"a newer council wrote it (format {version}; this one reads up to {latest}). "
                "Upgrade vlm-council",
            )
        return int(version)


def latest_format() -> int:
    return max(int(folder.name) for folder in SCHEMA.iterdir())


def _why_not_open(folder: Path) -> str | None:
    """Name a read-only folder or a full disk, if that is why the database cannot be opened.

    SQLite itself says only "unable to open database file" or "disk I/O error".
    """
    if not os.access(folder, os.W_OK):
        return "its folder is read-only, and even reading a project writes there. Use a copy"
    if shutil.disk_usage(folder).free < 2**20:
        return "the disk is full. Make room, and run the command again"
    return None


def _statements(script: str) -> Iterator[str]:
    """Yield a script's statements one at a time, since `executescript` would commit."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
