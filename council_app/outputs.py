"""The guard on every file that a command writes where the user says: no input is written over."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from council.errors import InputError
from council_app.workspace import Workspace
from gold.files import whole
from gold.store import sources

HEAD_BYTES = 2**20
"""How much of an existing file is searched for the mark."""


@contextmanager
def writing(project: Workspace | None, path: str | PathLike[str], *marks: bytes) -> Iterator[Path]:
    """A path to write to, which becomes `path` if the block succeeds. See `check_file`."""
    with whole(check_file(project, path, *marks)) as partial:
        yield partial


def check_file(project: Workspace | None, path: str | PathLike[str], *marks: bytes) -> Path:
    """The real path, if a file may be written there.

    An existing file is replaced only if it is empty, or is an earlier output of the same kind: one
    that holds any of `marks` near its start. An input of the project is never replaced.
    """
    real = _outside_project(project, path)
    if not (real.exists() or Path(path).exists()):  # The pipe behind /dev/stdout has no real path.
        return real
    if not real.is_file():
        raise InputError(path, None, "this is not a file. Name one")
    if project and sources.is_input(project.store, real):
        raise InputError(path, None, "the project was imported from this file. Name another path")
    if real.stat().st_size and not _has_mark(real, marks):
        raise InputError(
            path, None, "this command did not make the file there. Name another path, or remove it"
        )
    return real


def check_folder(project: Workspace | None, path: str | PathLike[str]) -> Path:
    """The real path, if a whole folder may be written there."""
    real = _outside_project(project, path)
    exists = real.exists() or Path(path).exists()
    if exists and (not real.is_dir() or any(real.iterdir())):
        raise InputError(path, None, "this needs a new or empty folder")
    return real


def _outside_project(project: Workspace | None, path: str | PathLike[str]) -> Path:
    real = Path(path).resolve()
    if project:
        own = project.settings_path, project.cassettes, project.releases, project.predictions
        is_database = f"{real}-".startswith(f"{project.store.path}-")  # With its -wal and -shm.
        if is_database or any(real.is_relative_to(one.resolve()) for one in own):
            raise InputError(path, None, "this belongs to the project. Name another path")
    if real.with_name("SHA256SUMS").exists() and real.with_name("evidence.jsonl").exists():
        raise InputError(path, None, "this is in a sealed release. Name another path")
    return real


def _has_mark(path: Path, marks: tuple[bytes, ...]) -> bool:
    try:
        return any(mark in head for head in _heads(path) for mark in marks)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def _heads(path: Path) -> Iterator[bytes]:
    """The start of a file or, of a zip, of the few files nearest to its top."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            for name in sorted(names, key=lambda name: (name.count("/"), name))[:5]:
                with archive.open(name) as member:
                    yield member.read(HEAD_BYTES)
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file.read(HEAD_BYTES)
