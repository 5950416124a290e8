"""The record of the files that the project put in `archives/` and `uploads/`.

The user may keep files in folders of the same names. So a file counts as the project's own only if
it was recorded here, and still has the bytes that were recorded.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from gold.files import digest_of
from gold.store import Store

ARCHIVES, UPLOADS = "archives", "uploads"
UNRECORDED = "own files unrecorded"
"""This is set in a project from an earlier format, until its files have been recorded."""


def _path_hash(store: Store, path: Path) -> bytes:
    """Hash the path within the project, so that the record holds when the project moves."""
    inside = str(path).removeprefix(f"{store.path.parent}{os.sep}").replace(os.sep, "/")
    return sha256(os.fsencode(inside)).digest()[:16]


def record(store: Store, digests: Mapping[Path, str]) -> None:
    """Record files with the SHA-256 of their bytes. Do it before they are put in place."""
    rows = ((_path_hash(store, path), digest) for path, digest in digests.items())
    _in_batches(store, "REPLACE INTO own_files VALUES (?, ?)", rows)


def is_own(store: Store, path: Path) -> bool:
    """Say whether the project made this file, and nobody has changed it since."""
    query = "SELECT sha256 FROM own_files WHERE path_hash = ?"
    row = store.db.execute(query, (_path_hash(store, path),)).fetchone()
    return bool(row) and not path.is_symlink() and path.is_file() and digest_of(path) == row[0]


def unused(
    store: Store, among: Iterable[str] = (ARCHIVES, UPLOADS), *, without: Collection[str] = ()
) -> list[Path]:
    """List the project's own files that no image needs, counting the images in `without` as gone.

    An upload is needed for as long as its image is there, even after another picture has replaced
    it, because it may be the only copy. An archive's pictures can be unpacked again.
    """
    home, gone = store.path.parent, set(without)
    folders = [home / name for name in among if (home / name).is_dir()]
    if not folders:
        return []
    rows = store.db.execute(
        "SELECT key, path FROM pictures"
        " UNION ALL SELECT key, path FROM former_pictures WHERE path LIKE ? || '%'",
        (UPLOADS,),
    )
    used = {os.path.join(home, path) for key, path in rows if key not in gone}  # noqa: PTH118
    return [
        Path(path)
        for folder in folders
        for path in _files_below(folder)
        # With `--images`, a picture in a folder that is a link is stored under its real path.
        if path not in used and is_own(store, Path(path)) and os.path.realpath(path) not in used
    ]


def _files_below(folder: Path) -> Iterator[str]:
    for inner, _, names in os.walk(folder):
        yield from (f"{inner}{os.sep}{name}" for name in names)


def delete_unused(store: Store, among: Iterable[str] = (ARCHIVES, UPLOADS)) -> None:
    """Delete the project's own files that no image needs. The caller holds the change lock."""
    paths = unused(store, among)
    for path in paths:
        path.unlink()
    archives = store.path.parent / ARCHIVES
    emptied = {
        folder for parent in {p.parent for p in paths} for folder in (parent, *parent.parents)
    }
    for folder in sorted(emptied, reverse=True):
        if folder.is_relative_to(archives):
            with suppress(OSError):  # It still holds something.
                folder.rmdir()
    forgotten = ((_path_hash(store, path),) for path in paths)
    _in_batches(store, "DELETE FROM own_files WHERE path_hash = ?", forgotten)


def _in_batches(store: Store, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
    store.write_in_batches(rows, lambda batch: store.db.executemany(statement, batch), 10_000)


def unrecorded_uploads(store: Store) -> dict[Path, str]:
    """Find the uploads of an earlier format. It named each by the SHA-256 of its bytes."""
    # An image that goes by that very name was imported from a folder of the user's.
    names_an_image = "SELECT 1 FROM image_names WHERE stem = ?"
    return {
        path: path.name
        for path in (store.path.parent / UPLOADS).glob("*")
        if re.fullmatch("[0-9a-f]{64}", path.name)
        and path.is_file()
        and digest_of(path) == path.name
        and not store.db.execute(names_an_image, (path.name,)).fetchone()
    }


def pictures_by_source(store: Store) -> Iterator[tuple[str, str]]:
    """Yield each picture in `archives/` with each path from which its image was imported."""
    return store.db.execute(
        "SELECT DISTINCT pictures.path, origins.path FROM pictures JOIN origins USING (key)"
        " WHERE pictures.path LIKE ? || '%'",
        (ARCHIVES,),
    )


def imported_paths(store: Store) -> list[Path]:
    """List the files and folders that the project was imported from."""
    return [store.path.parent / path for (path,) in store.db.execute("SELECT path FROM sources")]
