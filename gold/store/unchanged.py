"""A dry run opens a project's database through this module, which neither makes nor upgrades it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gold.files import scratch
from gold.store import Store, latest_format


@contextmanager
def in_its_format(path: Path) -> Iterator[Store]:
    """Yield the store itself if its format is current, and otherwise a temporary upgraded copy.

    An earlier release cannot open a database once it has been upgraded.
    """
    if path.exists() and not _is_older(path):
        with closing(Store(path)) as store:
            yield store
        return
    with scratch(path.parent) as folder:
        folder.mkdir()
        if path.exists():
            with _connected(path) as original, _connected(folder / path.name) as copy:
                original.backup(copy)
        with closing(Store(path, copy=folder / path.name)) as store:
            yield store


def _is_older(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError), _connected(path) as db:
        return bool(db.execute("PRAGMA user_version").fetchone()[0] < latest_format())
    return False  # `Store` says what is wrong with it.


def _connected(path: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(path, timeout=60))
