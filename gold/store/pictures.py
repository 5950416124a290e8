"""The store knows where each case's picture is, its size, and what identifies its pixels.

A file is hashed when something first depends on its pixels (a ballot, a review, a release), and
again only when its size or times change. The vectors that judges compute from its crops are cached.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from struct import Struct
from typing import NamedTuple

from council.errors import InputError
from council.geometry import XYXY
from gold import images
from gold.files import digest_of
from gold.store import Store, cases

GONE = "gone"
"""A path where there is no file has this stamp."""
_WORK = ("reviews", "answers")
"""These tables hold people's work, which counts only on the pixels that they saw."""
_READ_IF_WORKED_ON = "INSERT OR IGNORE INTO pixels_to_read " + " UNION ALL ".join(
    f"SELECT key, 1 FROM {table} WHERE key = ?1 AND pixels IS NULL" for table in _WORK
)
_UNSETTLE_IF_UNHASHED = (
    "INSERT OR IGNORE INTO stale SELECT key FROM verdicts WHERE key = ? AND shown IS NOT NULL"
)
BATCH = 250
"""This many pictures are read before each short transaction."""


class Picture(NamedTuple):
    file: str | None
    """This is the absolute path, as text: a `Path` takes as long to make as a small file to hash.
    """
    sha256: str | None
    """This is the hash of the bytes last seen at the path, which may since have gone."""
    pixels: str | None
    """This is the `sha256` of the first file seen with these pixels, so new metadata keeps it."""
    problem: str | None
    """This says why the picture cannot be shown, if it cannot."""

    @property
    def path(self) -> Path | None:
        return Path(self.file) if self.file else None


_UNNAMED = Picture(None, None, None, "no picture was named for it")


def stamp_of(path: str | Path) -> str:
    """Return a file's size and times as text, which changes whenever the file does."""
    try:
        stat = os.stat(path)  # noqa: PTH116 - a Path for each of a million files is slow
    except (OSError, ValueError):
        return GONE
    regular = S_ISREG(stat.st_mode)
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" if regular else GONE


def locate(store: Store, key: str, path: str) -> None:
    """Say where a picture is, or is expected, by absolute path. Call inside `store.writing()`.

    One inside the project is kept as a relative path, so that it moves with the folder.
    """
    moved = store.db.execute(
        "INSERT INTO pictures (key, path) VALUES (?, ?) ON CONFLICT DO UPDATE"
        " SET path = excluded.path WHERE path != excluded.path",
        (key, path.removeprefix(f"{store.path.parent}{os.sep}")),
    ).rowcount
    if moved:
        cases.unsettle(store, [key])
        store.db.execute(_READ_IF_WORKED_ON, (key,))


def path_of(store: Store, key: str) -> Path | None:
    row = store.db.execute("SELECT path FROM pictures WHERE key = ?", (key,)).fetchone()
    return store.path.parent / row[0] if row else None


def measured_size(store: Store, key: str, stamp: str) -> tuple[int, int] | None:
    """Return the size that was read from an image's picture, if the file still has this stamp."""
    query = "SELECT width, height FROM pictures WHERE key = ? AND measured = ? AND width NOTNULL"
    size: tuple[int, int] | None = store.db.execute(query, (key, stamp)).fetchone()
    return size


def last_pixels(store: Store, key: str) -> str | None:
    """Return the hash that identifies an image's pixels, as of the last look at its file."""
    row = store.db.execute("SELECT pixels FROM pictures WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def current(store: Store, key: str) -> Picture:
    """Return the picture as it is now. A changed file unsettles the image."""
    return look(store, [key])[key]


def look(store: Store, keys: Sequence[str]) -> dict[str, Picture]:
    """Return these images' pictures as they are now. A changed file unsettles its image."""
    pictures, folder = dict.fromkeys(keys, _UNNAMED), _folder(store)
    changes, changed, first_seen = [], [], []
    for key, path, known_stamp, sha256, pixels, problem in store.db.execute(
        f"{cases.wanted(keys)} SELECT key, path, stamp, sha256, pixels, problem FROM pictures"
        " WHERE key IN wanted",
        keys,
    ).fetchall():
        file, had_none = _absolute(folder, path), pixels is None
        if (stamp := stamp_of(file)) != known_stamp:
            problem = "there is no such file" if stamp == GONE else None
            if problem is None:
                try:
                    sha256, pixels = (
                        identify(store, key, file) if pixels else (digest_of(file),) * 2
                    )
                except OSError as error:
                    problem = error.strerror
            changes.append((stamp, sha256, pixels, problem, key))
            if known_stamp is not None:
                changed.append(key)
            if had_none and pixels:
                first_seen.append(key)
        pictures[key] = Picture(file, sha256, pixels, problem)
    if changes:
        with store.writing() as db:
            db.executemany(
                "UPDATE pictures SET stamp = ?, sha256 = ?, pixels = ?, problem = ? WHERE key = ?",
                changes,
            )
            cases.unsettle(store, changed)
            _adopt_work(store, first_seen)
    return pictures


def _adopt_work(store: Store, keys: Sequence[str]) -> None:
    """Tie the reviews and answers that were made with no picture to the first picture that comes."""
    for table in _WORK:
        for (key,) in store.db.execute(
            f"{cases.wanted(keys)} UPDATE {table} SET pixels ="
            f" (SELECT pixels FROM pictures WHERE key = {table}.key) WHERE key IN wanted RETURNING key",
            keys,
        ).fetchall():
            keep_pixels(store, key)


def only_measured(store: Store, keys: Sequence[str]) -> set[str]:
    """Return the images whose files were never hashed, and are as they were when they were measured."""
    folder = _folder(store)
    rows = store.db.execute(
        f"{cases.wanted(keys)} SELECT key, path, measured FROM pictures"
        " WHERE key IN wanted AND stamp IS NULL AND problem IS NULL AND width IS NOT NULL",
        keys,
    )
    return {key for key, path, measured in rows if stamp_of(_absolute(folder, path)) == measured}


def _folder(store: Store) -> str:
    return os.path.dirname(store.path)  # noqa: PTH120


def _absolute(folder: str, path: str) -> str:
    """Join a stored path to the project's folder, unless it is absolute already."""
    return path if path.startswith(os.sep) else os.path.join(folder, path)  # noqa: PTH118


def identify(store: Store, key: str, path: str | Path) -> tuple[str, str]:
    """Return the `sha256` and `pixels` that an image would have, with this file as its picture."""
    sha256 = digest_of(path)
    query = "SELECT pixels FROM pictures WHERE key = ? AND sha256 = ?"
    if unchanged := store.db.execute(query, (key, sha256)).fetchone():
        return sha256, unchanged[0]
    query = "SELECT digest, pixels, decoded FROM known_pixels WHERE key = ?"
    known = store.db.execute(query, (key,)).fetchall()
    if any(pixels == sha256 for _, pixels, _ in known):
        return sha256, sha256
    with suppress(InputError):
        for digest, pixels, decoded in known:
            if digest == images.pixel_digest(path, decoded=decoded):
                return sha256, pixels
    return sha256, sha256


def keep_pixels(store: Store, key: str, *, decoded: bool = True) -> None:
    """Queue a picture for `read_pixels`, because a review, answer or ballot depends on it."""
    store.db.execute("INSERT OR IGNORE INTO pixels_to_read VALUES (?, ?)", (key, decoded))


def read_pixels(store: Store) -> None:
    """Take the digests that `keep_pixels` asked for. Pictures are decoded with no lock held."""
    query = "SELECT 1 FROM known_pixels WHERE key = ? AND pixels = ? AND decoded >= ?"
    while asked := store.db.execute("SELECT * FROM pixels_to_read LIMIT ?", (BATCH,)).fetchall():
        rows = []
        with store.writing():
            seen = look(store, [key for key, _ in asked])
        for key, decoded in asked:
            now = seen[key]
            if now.file and not store.db.execute(query, (key, now.pixels, decoded)).fetchone():
                with suppress(InputError):
                    digest = images.pixel_digest(now.file, decoded=decoded)
                    rows.append((key, digest, now.pixels, decoded))
        with store.writing() as db:
            db.executemany(
                "INSERT INTO known_pixels SELECT ?1, ?2, ?3, ?4 FROM cases WHERE key = ?1"
                " ON CONFLICT DO UPDATE SET decoded = max(decoded, excluded.decoded)",
                rows,
            )
            db.executemany("DELETE FROM pixels_to_read WHERE key = ? AND decoded = ?", asked)


def rescan(store: Store, keys: Iterable[str] | None = None) -> list[str]:
    """Notice changes to these pictures, or to all, and return the keys that have other pixels now.

    A change of size is noticed for every picture, and a change of bytes for those that were hashed.
    """
    to_hash, to_measure, changed, vanished = [], [], [], []
    for key, path, hashed, measured in located(store, keys):
        stamp = stamp_of(path)
        if hashed not in (None, stamp):
            to_hash.append(key)
        if stamp not in (measured, GONE):
            to_measure.append((key, path, stamp))
        elif stamp == GONE and measured and not hashed:
            vanished.append((key,))
    if vanished:
        with store.writing() as db:
            db.executemany(_UNSETTLE_IF_UNHASHED, vanished)
    for start in range(0, len(to_hash), BATCH):
        with store.writing():
            for key in to_hash[start : start + BATCH]:
                if last_pixels(store, key) not in (None, current(store, key).pixels):
                    changed.append(key)
    for start in range(0, len(to_measure), BATCH):
        _measure(store, to_measure[start : start + BATCH])
    return changed


def located(
    store: Store, keys: Iterable[str] | None = None
) -> Iterator[tuple[str, str, str | None, str | None]]:
    """Yield each key and absolute path, with the file's stamps from its hashing and its measuring."""
    query = "SELECT key, path, stamp, measured FROM pictures"
    rows = (
        store.db.execute(query)
        if keys is None
        else (row for key in keys for row in store.db.execute(f"{query} WHERE key = ?", (key,)))
    )
    folder = _folder(store)
    return (
        (key, _absolute(folder, path), hashed, measured) for key, path, hashed, measured in rows
    )


def _measure(store: Store, files: list[tuple[str, str, str]]) -> None:
    """Store the pictures' sizes, and unsettle each image whose size has changed."""
    rows: list[tuple[str, int | None, int | None, str]] = []
    for key, path, stamp in files:
        try:
            rows.append((key, *images.upright_size(path), stamp))
        except InputError:
            rows.append((key, None, None, stamp))
    with store.writing() as db:
        db.executemany(
            "INSERT OR IGNORE INTO stale SELECT key FROM pictures JOIN cases USING (key)"
            " WHERE key = ?1 AND (?2, ?3) IS NOT ("
            " coalesce(width, json_extract(CAST(body AS TEXT), '$.width')),"
            " coalesce(height, json_extract(CAST(body AS TEXT), '$.height')))",
            [row[:3] for row in rows],
        )
        db.executemany(
            "UPDATE pictures SET width = ?2, height = ?3, measured = ?4 WHERE key = ?1", rows
        )


def mark_unreadable(store: Store, key: str, problem: str) -> None:
    """Record that an image's file cannot be decoded. The mark holds until the file changes."""
    with store.writing() as db:
        db.execute("UPDATE pictures SET problem = ? WHERE key = ?", (problem, key))
        cases.unsettle(store, [key])


_BOX = Struct("<4d")


@dataclass(frozen=True, slots=True)
class StoredEmbeddings:
    """These are the cached vectors of one image's crops. Images with the same pixels share them."""

    store: Store
    key: str
    pixels: str

    def read(self, name: str) -> dict[XYXY, bytes]:
        query = "SELECT box, vector FROM embeddings WHERE pixels = ? AND name = ?"
        rows = self.store.db.execute(query, (self.pixels, name))
        return {_BOX.unpack(box): vector for box, vector in rows}

    def write(self, name: str, vectors: Mapping[XYXY, bytes]) -> None:
        """Store vectors on disk at once, so that a run that is killed loses one image's at most."""
        rows = [(self.key, self.pixels, name, _BOX.pack(*box), v) for box, v in vectors.items()]
        with self.store.writing() as db:
            db.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?, ?)", rows)
