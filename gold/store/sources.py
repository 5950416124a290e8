"""The store remembers which files each import read, and follows them when their folder moves.

Paths outside the project are stored whole, so that the project can also be moved on its own.
"""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from filecmp import cmp
from pathlib import Path
from typing import NamedTuple

from gold.files import digest_of
from gold.store import Store, history


class KnownPath(NamedTuple):
    annotator: str
    """The name is empty for a file that names its own annotators."""
    is_given: bool
    """This is true if the user gave the name."""


class Origin(NamedTuple):
    path: str
    token: str | None
    """The token tells the annotation from all others, if its file gives one."""


def stored_path(store: Store, path: Path) -> str:
    """Return a path as it is stored: relative inside the project, so that it holds after a move."""
    real, project = path.resolve(), store.path.parent
    return (real.relative_to(project) if real.is_relative_to(project) else real).as_posix()


def find(store: Store, path: Path) -> KnownPath | None:
    query = "SELECT annotator, is_given FROM sources WHERE path = ?"
    row = store.db.execute(query, (stored_path(store, path),)).fetchone()
    return KnownPath(row[0], bool(row[1])) if row else None


def remember(store: Store, path: Path, known: KnownPath, suffixes: Iterable[str]) -> None:
    row = stored_path(store, path), *known, f",{','.join(sorted(suffixes))},"
    store.db.execute(
        "REPLACE INTO sources (path, annotator, is_given, suffixes, dialect)"
        " VALUES (?, ?, ?, ?, '')",
        row,
    )


def origins(store: Store, key: str) -> dict[str, Origin]:
    """Return where each of an image's annotations came from, by its owner."""
    rows = store.db.execute("SELECT annotator, path, token FROM origins WHERE key = ?", (key,))
    return {owner: Origin(path, token) for owner, path, token in rows}


def brought_by(store: Store, path: str) -> Iterator[tuple[str, str]]:
    """Yield the key and owner of each annotation that was last read from this stored path."""
    return store.db.execute("SELECT key, annotator FROM origins WHERE path = ?", (path,))


def keys_by_tool_id(store: Store, format: str, name: str) -> dict[str, str]:
    """Return the keys of the images that files of a format gave this name, by their IDs there."""
    query = "SELECT id, key FROM tool_ids WHERE format = ? AND name = ?"
    return dict(store.db.execute(query, (format, name)))


def keep_tool_ids(store: Store, rows: Iterable[tuple[str, str, str, str]]) -> None:
    """Store each image's format, name and ID in its tool, and key. Call inside `store.writing()`."""
    store.db.executemany("REPLACE INTO tool_ids VALUES (?, ?, ?, ?)", rows)


def has_images(store: Store) -> bool:
    return store.db.execute("SELECT 1 FROM cases").fetchone() is not None


def image_names(store: Store) -> Iterator[tuple[str, str]]:
    """Yield each key, with each name under which files have known its picture."""
    return store.db.execute("SELECT key, name FROM image_names")


def is_input(store: Store, real: Path) -> bool:
    """Say whether an existing file was imported, by itself or with its folder, or is a picture."""
    home = store.path.parent
    for path, suffixes in store.db.execute("SELECT path, suffixes FROM sources").fetchall():
        source = home / path
        was_read = real == source or suffixes is None or f",{real.suffix.lower()}," in suffixes
        # A folder that holds the project holds the project's outputs too, and those came later.
        if (
            was_read
            and real.is_relative_to(source)
            and (not home.is_relative_to(source) or _is_older_than_import(store, real))
        ):
            return True
    query = "SELECT path FROM pictures WHERE substr(path, -length(?1)) = ?1"
    named_alike = store.db.execute(query, (real.name,)).fetchall()
    return any(os.path.realpath(home / path) == str(real) for (path,) in named_alike)


def _is_older_than_import(store: Store, path: Path) -> bool:
    times = [change.at for change in history.entries(store) if change.action == "import"]
    return bool(times) and path.stat().st_mtime <= datetime.fromisoformat(times[-1]).timestamp()


def follow_move(store: Store) -> None:
    """If the project is not where it was, repoint each path whose file has come along."""
    home = store.path.parent
    if (old := store.get("home")) == str(home):
        return
    old = old or _former_home(store)
    moves = list(_moves(store, Path(old))) if old else []
    with store.writing() as db:
        db.execute("CREATE TEMP TABLE moves (old TEXT PRIMARY KEY, new TEXT)")
        db.executemany("REPLACE INTO moves VALUES (?, ?)", moves)
        db.execute("INSERT OR IGNORE INTO stale SELECT key FROM pictures JOIN moves ON path = old")
        for table in ("pictures", "sources", "origins", "import_paths"):
            db.execute(f"UPDATE OR REPLACE {table} SET path = new FROM moves WHERE path = old")
        db.execute("DROP TABLE moves")
        store.set("home", str(home))


def _moves(store: Store, old_home: Path) -> Iterator[tuple[str, str]]:
    for table in ("pictures", "sources"):
        for (path,) in store.db.execute(f"SELECT DISTINCT path FROM {table}").fetchall():
            if new := _moved_path(Path(path), old_home, store.path.parent):
                yield path, new


def _moved_path(path: Path, old_home: Path, home: Path) -> str | None:
    """Return where a path lies from the new home, if it is there and any old file has its bytes."""
    if not path.is_absolute() or path.drive != old_home.drive:
        return None
    new = Path(os.path.normpath(home / os.path.relpath(path, old_home)))
    try:
        if new != path and new.exists() and (not path.is_file() or cmp(path, new)):
            return str(new)
    except OSError:
        pass
    return None


def _former_home(store: Store) -> str | None:
    """Infer the project's old folder, which format 1 did not store, from a picture that moved."""
    home = store.path.parent
    query = "SELECT path, sha256 FROM pictures WHERE sha256 IS NOT NULL LIMIT 20"
    for stored, sha256 in store.db.execute(query).fetchall():
        if os.path.exists(path := home / stored):  # noqa: PTH110 - it never raises
            continue
        for old_root in path.parents:
            for root in home.parents:
                candidate = root / path.relative_to(old_root)
                if os.path.isfile(candidate) and digest_of(candidate) == sha256:  # noqa: PTH113
                    return str(old_root / home.relative_to(root))
    return None
