"""These checks guard every file that a command writes or deletes among the user's own.

Such a file is replaced or deleted only if its content proves that council made it.
"""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from urllib.parse import quote

from council.errors import InputError
from council_app.workspace import Workspace
from gold.files import atomic_write
from gold.store import sources

HEAD_BYTES = 2**20
"""This much of an existing file is searched for the mark."""

Mark = bytes | re.Pattern[bytes]
"""A mark is something near the start of one kind of output, which no other file has."""

# `remove` deletes the pages that have these marks, because they show pictures.
REPORT = b"<title>How the gold was reached"
FEEDBACK = b"<title>Feedback on your boxes"
DRY_RUN = b"<title>What the judges would be sent</title>"
EXPLANATION = b"Software\0council explain"


@contextmanager
def writing(project: Workspace | None, path: str | PathLike[str], *marks: Mark) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block succeeds. See `check_file`."""
    with atomic_write(check_file(project, path, *marks)) as partial:
        yield partial


def check_file(project: Workspace | None, path: str | PathLike[str], *marks: Mark) -> Path:
    """Return the real path, or raise an error if no file may be written there.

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
    if real.stat().st_size and not is_ours(real, *marks):
        raise InputError(
            path, None, "this command did not make the file there. Name another path, or remove it"
        )
    return real


def check_folder(project: Workspace | None, path: str | PathLike[str]) -> Path:
    """Return the real path, or raise an error if no whole folder may be written there."""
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
        if is_database or any(real.is_relative_to(place.resolve()) for place in own):
            raise InputError(path, None, "this belongs to the project. Name another path")
    if real.with_name("SHA256SUMS").exists() and real.with_name("evidence.jsonl").exists():
        raise InputError(path, None, "this is in a sealed release. Name another path")
    return real


def explanation_paths(project: Workspace, key: str) -> tuple[Path, Path]:
    """Return where an image's explanation goes, and where it goes if that name is taken."""
    folder, name = project.folder / "explanations", quote(key, safe="")[-200:]
    return folder / f"{name}.png", folder / f"{name} (council).png"


def is_ours(path: Path, *marks: Mark) -> bool:
    """Say whether there is a file at this path that has one of the marks."""
    try:
        return path.is_file() and any(
            mark in head if isinstance(mark, bytes) else mark.search(head)
            for head in _heads(path)
            for mark in marks
        )
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def _heads(path: Path) -> Iterator[bytes]:
    """Yield the start of a file or, of a zip, of the few files nearest to its top."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            for name in sorted(names, key=lambda name: (name.count("/"), name))[:5]:
                with archive.open(name) as member:
                    yield member.read(HEAD_BYTES)
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file.read(HEAD_BYTES)
