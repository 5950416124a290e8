"""Removed images are erased from the database and from its free pages.

Only hashes stay, by which a later import knows a removed image without any trace of its name.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from council.wording import some
from gold.files import digest_of
from gold.formats import names
from gold.store import Store, cases, detectors, history, holds, pictures, redactions
from gold.store.history import key_hash

_PENDING = "unfinished removal"
QUICK_TO_REWRITE = 64 * 2**20
"""A database of up to this many bytes is rewritten in about half a second."""
_IN_LIST = "IN (SELECT value FROM json_each(?1))"
"""This SQL tests a value against the first parameter, which is a JSON list."""


class Traces(NamedTuple):
    """Traces are what is left of removed images outside the database."""

    keys: list[str]
    pixels: list[str]
    """Ballots know the images' pictures by these hashes, which no other image shares."""
    files: list[str]
    """These are the redacted copies, relative to the project. `pixels` has their hashes too."""


def traces(store: Store, keys: Sequence[str]) -> Traces:
    pixels, files = _unshared_pixels(store, keys), []
    query = f"SELECT name, sha256 FROM redactions WHERE name NOTNULL AND original {_IN_LIST}"
    for name, sha256 in store.db.execute(query, (json.dumps(pixels),)).fetchall():
        files.append(f"{redactions.FOLDER}/{name}")
        pixels.append(sha256)
    return Traces(list(keys), pixels, files)


def _unshared_pixels(store: Store, keys: Sequence[str]) -> list[str]:
    """Return the hashes of the pictures that these images have or had, and no other image does."""
    rows = store.db.execute(
        "SELECT hash FROM (SELECT key, pixels AS hash FROM pictures"
        " UNION ALL SELECT key, sha256 FROM pictures UNION ALL SELECT key, pixels FROM former_pictures)"
        f" WHERE hash != '' GROUP BY hash HAVING min(key {_IN_LIST})",
        (json.dumps(keys),),
    )
    return [digest for (digest,) in rows]


def picture_paths(store: Store, keys: Sequence[str]) -> set[Path]:
    """Return where these images' pictures are, and where their earlier ones were."""
    rows = store.db.execute(
        f"SELECT path FROM pictures WHERE key {_IN_LIST}"
        f" UNION SELECT path FROM former_pictures WHERE key {_IN_LIST}",
        (json.dumps(keys),),
    )
    return {store.path.parent / path for (path,) in rows}


def redacted_copies(store: Store, left: Traces) -> list[Path]:
    """Return the redacted copies in `left` that still have the bytes which the project wrote."""
    written, folder = set(left.pixels), store.path.parent / redactions.FOLDER
    paths = (store.path.parent / name for name in left.files)
    return [p for p in paths if p.parent == folder and p.is_file() and digest_of(p) in written]


def same_picture(store: Store, keys: Sequence[str]) -> list[str]:
    """Return the other images that are known to have one of these images' pictures."""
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
    """Delete the images' rows in one transaction, and note what is left to do outside the database.

    The caller holds the change lock. So whatever is slow to work out can be read beforehand.
    """
    keys = left.keys
    query = f"SELECT key, name FROM image_names WHERE key {_IN_LIST}"
    known_as = {*store.db.execute(query, (json.dumps(keys),)), *zip(keys, keys, strict=True)}
    hashes = [row for key, name in known_as for row in _hashes_of(store, key, name)]
    paths = _sources_named_after(store, keys, {names.stem(name) for _, name in known_as})
    with store.writing() as db:
        db.executemany(
            "INSERT INTO removed VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET is_whole = max(is_whole, excluded.is_whole)",
            hashes,
        )
        db.executemany("DELETE FROM sources WHERE path = ?", zip(paths))
        db.execute(f"DELETE FROM import_paths WHERE path {_IN_LIST}", (json.dumps(paths),))
        _clear_jobs(store, {name for _, name in known_as})
        _delete_rows(store, left)
        earlier = pending(store) or Traces([], [], [])
        _set_pending(store, Traces(*(a + b for a, b in zip(earlier, left, strict=True))))
        summary = f"Removed {some(len(keys), 'image')}"
        history.add(store, "remove", summary, images=len(keys), key_hashes=map(key_hash, keys))


def _delete_rows(store: Store, left: Traces) -> None:
    """Delete the images from every table that has a `key`, and from those that name them otherwise."""
    db, listed, gone = store.db, (json.dumps(left.keys),), set(left.keys)
    for (name,) in db.execute("SELECT name FROM selections").fetchall():
        if gone.intersection(detectors.keys_for(store, name)):
            db.execute("DELETE FROM selections WHERE name = ?", (name,))
    # Their COCO IDs stay taken, so that old results never point at another image.
    ids = db.execute(f"SELECT * FROM coco_ids WHERE kind LIKE '%image' AND name {_IN_LIST}", listed)
    db.executemany(
        "UPDATE OR REPLACE coco_ids SET name = ? WHERE (kind, id, name) = (?, ?, ?)",
        [(f"removed {key_hash(key)[:16]}", kind, id_, key) for kind, id_, key in ids],
    )
    db.execute(f"DELETE FROM redactions WHERE original {_IN_LIST}", (json.dumps(left.pixels),))
    db.execute(
        "DELETE FROM ballots WHERE key IN (SELECT key FROM ballots EXCEPT SELECT key FROM cases)"
        f" AND json_extract(CAST(body AS TEXT), '$.shown.image') {_IN_LIST}",
        (json.dumps(left.pixels),),
    )
    tables = db.execute(
        "SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name, 'main') AS c"
        " WHERE t.type = 'table' AND c.name = 'key'"
    )
    for (table,) in tables.fetchall():
        db.execute(f"DELETE FROM main.{table} WHERE key {_IN_LIST}", listed)


def _sources_named_after(store: Store, keys: Sequence[str], stems: set[str]) -> list[str]:
    """Find the imported files that hold only these images' annotations, and are named after one."""
    paths = [p for (p,) in store.db.execute("SELECT path FROM sources") if Path(p).stem in stems]
    query = (
        "SELECT path FROM origins WHERE path IN (SELECT value FROM json_each(?2))"
        f" GROUP BY path HAVING min(key {_IN_LIST})"
    )
    rows = store.db.execute(query, (json.dumps(keys), json.dumps(paths))) if paths else ()
    return [path for (path,) in rows]


def _clear_jobs(store: Store, image_names: set[str]) -> None:
    """Delete the messages of each run over HTTP that mentions one of these names."""
    quoted = [json.dumps(name, ensure_ascii=False)[1:-1] for name in image_names]
    store.db.execute(
        "UPDATE jobs SET body = json_remove(body, '$.error', '$.result', '$.progress')"
        " WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(body, value))",
        (json.dumps(quoted),),
    )


def key_with_fingerprint(store: Store, fingerprint: str) -> str | None:
    """Return an image whose docket has this fingerprint, and which therefore shares its ballots."""
    query = "SELECT key FROM verdicts WHERE fingerprint = ?"
    return next((key for (key,) in store.db.execute(query, (fingerprint,))), None)


def pending(store: Store) -> Traces | None:
    """Return what a removal has still to erase. With no keys, only the free pages are left."""
    return Traces(*json.loads(left)) if (left := store.get(_PENDING)) else None


def _set_pending(store: Store, left: Traces) -> None:
    store.set(_PENDING, json.dumps(left))


def would_hold_up_reviewers(store: Store) -> bool:
    """Say whether rewriting the database now would keep somebody from saving for seconds."""
    # A server answers in other threads, and so the request itself may be a reviewer's.
    in_a_request = threading.current_thread() is not threading.main_thread()
    is_large = store.path.stat().st_size > QUICK_TO_REWRITE
    return is_large and (in_a_request or holds.people_at_work(store) > 0)


def clear_free_pages(store: Store) -> bool:
    """Rewrite the database and empty its log, and say whether that is done.

    Deleted rows are overwritten already, but a page may keep a copy of a row that was once moved. The
    rewrite is put off while reviewers would wait for it, or a reader still needs the old pages.
    """
    _set_pending(store, Traces([], [], []))
    if is_put_off := would_hold_up_reviewers(store):
        store.db.execute("PRAGMA wal_checkpoint(PASSIVE)")
    else:
        store.db.execute("VACUUM")
    (timeout,) = store.db.execute("PRAGMA busy_timeout").fetchone()
    store.db.execute(f"PRAGMA busy_timeout = {500 if is_put_off else 5000}")
    try:
        is_busy, _, _ = store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        store.db.execute(f"PRAGMA busy_timeout = {timeout}")
    if is_done := not (is_busy or is_put_off):
        store.set(_PENDING, "")
    return is_done


def _spellings(name: str) -> list[tuple[str, bool, str]]:
    """Return a hash for `day/1` and for `1`, each with whether it is the whole name, and the suffix."""
    base, suffix = names.split(name)
    parts = base.split("/")
    return [(key_hash("/".join(parts[n:])), n == 0, suffix) for n in range(len(parts))]


def _hashes_of(store: Store, key: str, name: str) -> list[tuple[str, str, bool, str, int | None]]:
    """Return the rows of `removed` for an image's key, one of its names, and its picture."""
    picture = pictures.path_of(store, key) if name == key else None
    rows: list[tuple[str, bool, str, int | None]] = [
        (*spelling, None) for known_as in {key, name} for spelling in _spellings(known_as)
    ]
    if picture and picture.is_file():
        rows.append((digest_of(picture), True, "", picture.stat().st_size))
    return [(key_hash(key), *row) for row in rows]


def removed_among(store: Store, keys: Iterable[str]) -> list[str]:
    """Return those of these keys whose images were removed, and are not in the project again."""
    hashes = {image for (image,) in store.db.execute("SELECT DISTINCT image FROM removed")}
    gone = [key for key in keys if key_hash(key) in hashes] if hashes else []
    return [key for key in gone if not cases.body_of(store, key)]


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
        """Return the hashed key of a removed image that has one of these names, or this picture."""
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
