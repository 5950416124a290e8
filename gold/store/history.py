"""The history lists the changes made to a project.

A summary names no person and no image, so it can be published.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import Literal, NamedTuple

from gold.clock import now
from gold.store import Store

Action = Literal["import", "rename", "rename rater", "exclude", "include", "remove", "split"]


class Change(NamedTuple):
    number: int
    at: str
    action: Action
    summary: str
    images: int
    """The change touched this many images."""
    labels: list[str]
    """For a rename, these are the label's old name and its new one."""
    rater: str | None
    """This is the pseudonym of the rater whom the change concerns."""
    key_hashes: list[str]
    """For a removal, these are the hashes of the removed images' keys."""
    paths: list[str]
    """An import read these files, folders and archives.

    They may name people, so are not published.
    """


def key_hash(key: str) -> str:
    return sha256(key.encode()).hexdigest()


def add(
    store: Store,
    action: Action,
    summary: str,
    *,
    images: int,
    labels: Iterable[str] = (),
    rater: str | None = None,
    key_hashes: Iterable[str] = (),
    paths: Iterable[str] = (),
) -> int:
    """Add an entry, in the transaction that makes the change, and return its number."""
    body = json.dumps([now(), action, summary, images, list(labels), rater, list(key_hashes)])
    number = store.db.execute("INSERT INTO history (body) VALUES (?)", (body,)).lastrowid or 0
    rows = [(number, path) for path in paths]
    store.db.executemany("INSERT OR IGNORE INTO import_paths VALUES (?, ?)", rows)
    return number


def entries(store: Store) -> list[Change]:
    """Return the history, oldest first."""
    paths = defaultdict(list)
    for number, path in store.db.execute("SELECT number, path FROM import_paths ORDER BY rowid"):
        paths[number].append(path)
    rows = store.db.execute("SELECT number, body FROM history ORDER BY number")
    return [Change._make([number, *json.loads(body), paths[number]]) for number, body in rows]
