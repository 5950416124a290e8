"""The redacted copies that a project keeps, by the hash of their originals."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from council.geometry import XYXY
from gold import files
from gold.store import Store
from gold.store.pictures import stamp_of

FOLDER = "redacted"


class Copy(NamedTuple):
    path: Path
    sha256: str
    blanks: list[XYXY]


def find(store: Store, original: str) -> Copy | Literal["not_redacted", "text_withheld"]:
    """Return the copy, if its bytes are still those that were verified; or else why there is none."""
    query = "SELECT name, stamp, sha256, blanks FROM redactions WHERE original = ?"
    if (row := store.db.execute(query, (original,)).fetchone()) is None:
        return "not_redacted"
    name, known_stamp, verified, blanks = row
    if name is None:
        return "text_withheld"
    path = store.path.parent / FOLDER / name
    if (stamp := stamp_of(path)) != known_stamp:
        if not path.is_file() or sha256(path.read_bytes()).hexdigest() != verified:
            return "not_redacted"
        with store.writing() as db:
            db.execute("UPDATE redactions SET stamp = ? WHERE original = ?", (stamp, original))
    return Copy(path, verified, json.loads(blanks))


def keep(store: Store, original: str, suffix: str, content: bytes, blanks: list[XYXY]) -> None:
    """Store a copy. Its row comes first, so that a crash leaves no copy that `remove` would miss."""
    digest = sha256(content).hexdigest()
    # With the hash of its own bytes in it, the name cannot be that of a file of the user's.
    name = f"{original[:32]}-{digest[:32]}{suffix}"
    with store.writing() as db:
        row = original, name, digest, json.dumps(blanks)
        db.execute("REPLACE INTO redactions VALUES (?, ?, NULL, ?, ?)", row)
    with files.atomic_write(store.path.parent / FOLDER / name) as partial:
        partial.write_bytes(content)


def delete_all(store: Store) -> None:
    """Delete every copy that still has the bytes that were written."""
    rows = store.db.execute("SELECT original FROM redactions").fetchall()
    for copy in [find(store, original) for (original,) in rows]:
        if isinstance(copy, Copy):
            copy.path.unlink()


def withhold(store: Store, original: str) -> None:
    with store.writing() as db:
        db.execute("REPLACE INTO redactions (original) VALUES (?)", (original,))


def awaited(store: Store) -> list[str]:
    """Return the keys of the images that wait for a copy, or for the ballots that need one."""
    query = "SELECT key FROM verdicts WHERE awaits_ballots OR reasons = 'not_redacted' ORDER BY key"
    return [key for (key,) in store.db.execute(query)]


def with_pictures(store: Store) -> list[str]:
    """Return the keys of all images that have a picture's path."""
    return [key for (key,) in store.db.execute("SELECT key FROM pictures ORDER BY key")]
