"""Removed images are erased from the database and from its free pages.

Only hashes stay, by which a later import knows a removed image without any trace of its name.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gold.files import digest_of
from gold.formats import names
from gold.store import Store, detectors, history, pictures, redactions
from gold.store.history import key_hash

OWN_FOLDERS = ("archives/", "uploads/")
"""Where the project keeps pictures of its own. All other pictures are the user's."""
_PENDING = "unfinished removal"
_IN_LIST = "IN (SELECT value FROM json_each(?1))"
"""SQL for a test against the first parameter, a JSON list."""


class Traces(NamedTuple):
    """What is left of images outside the database."""

    keys: list[str]
    pixels: list[str]
    """Hashes by which ballots know their pictures, where no other image has the same."""
    files: list[str]
    """Relative to the project."""


def traces(store: Store, keys: Sequence[str]) -> Traces:
    pixels = _unshared(store, keys, "pixels", "sha256")
    paths = _unshared(store, keys, "path")
    files = [path for path in paths if path.replace("\\", "/").startswith(OWN_FOLDERS)]
    query = f"SELECT name, sha256 FROM redactions WHERE name NOTNULL AND original {_IN_LIST}"
    for name, sha256 in store.db.execute(query, (json.dumps(pixels),)).fetchall():
        files.append(f"{redactions.FOLDER}/{name}")
        pixels.append(sha256)
    return Traces(list(keys), pixels, files)


def _unshared(store: Store, keys: Sequence[str], *columns: str) -> list[str]:
    """The values in these columns of `pictures` that these images have, and no other has."""
    theirs = " UNION ".join(f"SELECT {c} FROM pictures WHERE key {_IN_LIST}" for c in columns)
    others = " EXCEPT ".join(f"SELECT {c} FROM pictures WHERE key NOT {_IN_LIST}" for c in columns)
    rows = store.db.execute(f"{theirs} EXCEPT {others}", (json.dumps(keys),))
    return [value for (value,) in rows if value]


def same_picture(store: Store, keys: Sequence[str]) -> list[str]:
    """The other images that are known to have one of these images' pictures."""
    rows = store.db.execute(
        f"WITH gone AS (SELECT * FROM pictures WHERE key {_IN_LIST})"
        " SELECT key FROM pictures WHERE key NOT IN (SELECT key FROM gone)"
        " AND (path IN (SELECT path FROM gone) OR sha256 IN (SELECT sha256 FROM gone))",
        (json.dumps(keys),),
    )
    return [key for (key,) in rows]


def count_rows(store: Store, table: str, keys: Sequence[str]) -> int:
    query = f"SELECT count(*) FROM {table} WHERE key {_IN_LIST}"
    return int(store.db.execute(query, (json.dumps(keys),)).fetchone()[0])


def erase(store: Store, left: Traces) -> None:
    """Delete the images' rows, and note what is left to do. Call inside `store.writing()`."""
    db, listed, gone = store.db, (json.dumps(left.keys),), set(left.keys)
    known_as = db.execute(
        f"SELECT key, name FROM image_names WHERE key {_IN_LIST}", listed
    ).fetchall()
    for key, name in [*known_as, *zip(left.keys, left.keys, strict=True)]:
        _erase_name(store, key, name, gone)
    for (name,) in db.execute("SELECT name FROM selections").fetchall():
        if gone.intersection(detectors.keys_for(store, name)):
            db.execute("DELETE FROM selections WHERE name = ?", (name,))
    # Their COCO IDs stay taken, so that old results never point at another image.
    db.executemany(
        "UPDATE OR REPLACE coco_ids SET name = ? WHERE kind LIKE '%image' AND name = ?",
        [(f"removed {history.key_hash(key)[:16]}", key) for key in left.keys],
    )
    db.execute(f"DELETE FROM redactions WHERE original {_IN_LIST}", (json.dumps(left.pixels),))
    db.execute(
        f"DELETE FROM ballots WHERE json_extract(CAST(body AS TEXT), '$.shown.image') {_IN_LIST}"
        " AND key NOT IN (SELECT key FROM cases)",
        (json.dumps(left.pixels),),
    )
    tables = db.execute(
        "SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name, 'main') AS c"
        " WHERE t.type = 'table' AND c.name = 'key'"
    )
    for (table,) in tables.fetchall():
        db.execute(f"DELETE FROM main.{table} WHERE key {_IN_LIST}", listed)
    earlier = pending(store) or Traces([], [], [])
    _set_pending(store, Traces(*(a + b for a, b in zip(earlier, left, strict=True))))


def _erase_name(store: Store, key: str, name: str, gone: set[str]) -> None:
    """Keep hashes of one of an image's names, and delete it from imported paths and jobs."""
    db = store.db
    remember_removed(store, key, name, pictures.path_of(store, key) if name == key else None)
    # A file of one image's annotations is named after the image.
    for (path,) in db.execute("SELECT path FROM sources").fetchall():
        if Path(path).stem == names.stem(name) and _brought_only(store, path, gone):
            db.execute("DELETE FROM sources WHERE path = ?", (path,))
    db.execute(
        "UPDATE jobs SET body = json_remove(body, '$.error', '$.result', '$.progress')"
        " WHERE instr(body, ?)",
        (json.dumps(name, ensure_ascii=False)[1:-1],),
    )


def _brought_only(store: Store, path: str, keys: set[str]) -> bool:
    rows = store.db.execute("SELECT key FROM origins WHERE path = ?", (path,))
    brought = {key for (key,) in rows}
    return bool(brought) and brought <= keys


def key_with_fingerprint(store: Store, fingerprint: str) -> str | None:
    """An image whose docket has this fingerprint, and which therefore shares its ballots."""
    query = "SELECT key FROM verdicts WHERE fingerprint = ?"
    return next((key for (key,) in store.db.execute(query, (fingerprint,))), None)


def pending(store: Store) -> Traces | None:
    """What a removal has still to erase. With no keys, only the free pages are left."""
    return Traces(*json.loads(left)) if (left := store.get(_PENDING)) else None


def _set_pending(store: Store, left: Traces) -> None:
    store.set(_PENDING, json.dumps(left))


def clear_free_pages(store: Store) -> bool:
    """Rewrite the file and empty its log. False if a reader kept the old pages from being cleared."""
    _set_pending(store, Traces([], [], []))
    store.db.execute("VACUUM")
    (timeout,) = store.db.execute("PRAGMA busy_timeout").fetchone()
    store.db.execute("PRAGMA busy_timeout = 5000")
    try:
        is_busy, _, _ = store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        store.db.execute(f"PRAGMA busy_timeout = {timeout}")
    if not is_busy:
        store.set(_PENDING, "")
    return not is_busy


def _spellings(name: str) -> list[tuple[str, bool, str]]:
    """For `day/1` and then `1`: the hash, whether it is of the whole name, and the suffix."""
    base, suffix = names.split(name)
    parts = base.split("/")
    return [(key_hash("/".join(parts[n:])), n == 0, suffix) for n in range(len(parts))]


def remember_removed(store: Store, key: str, name: str, picture: Path | None) -> None:
    """Record the hashes of a removed image's key, of one of its names, and of its picture."""
    rows: list[tuple[str, bool, str, int | None]] = [
        (*spelling, None) for known_as in {key, name} for spelling in _spellings(known_as)
    ]
    if picture and picture.is_file():
        rows.append((digest_of(picture), True, "", picture.stat().st_size))
    store.db.executemany(
        "INSERT INTO removed VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET is_whole = max(is_whole, excluded.is_whole)",
        [(key_hash(key), *row) for row in rows],
    )


def forget_removed(store: Store, images: Iterable[str]) -> None:
    """Delete the records of restored images, by the hashes that `RemovedImages.find` returns."""
    store.db.executemany("DELETE FROM removed WHERE image = ?", zip(images))


class RemovedImages:
    def __init__(self, store: Store) -> None:
        self._rows: dict[str, list[tuple[str, bool, str]]] = defaultdict(list)
        self._sizes: set[int | None] = set()
        for image, hashed, is_whole, suffix, size in store.db.execute("SELECT * FROM removed"):
            self._rows[hashed].append((image, is_whole, suffix))
            self._sizes.add(size)

    def find(self, known_as: Iterable[str], picture: str | None) -> str | None:
        """The hash of the key of a removed image that has one of these names, or this picture."""
        if not self._rows:
            return None
        wanted = [spelling for name in known_as for spelling in _spellings(name)]
        if picture and (path := Path(picture)).is_file() and path.stat().st_size in self._sizes:
            wanted.append((digest_of(path), True, ""))
        for hashed, is_whole, suffix in wanted:
            for image, was_whole, old_suffix in self._rows.get(hashed, ()):
                if (is_whole or was_whole) and (
                    suffix == old_suffix or not (suffix and old_suffix)
                ):
                    return image
        return None
