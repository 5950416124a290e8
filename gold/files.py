"""These helpers hash a file, and write a file or a folder either completely or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path


def digest_of(path: str | Path) -> str:
    """Return the SHA-256 of a file's bytes. `hashlib.file_digest` is slower on small files."""
    digest = sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path for each is slow
        while block := file.read(2**16):
            digest.update(block)
    return digest.hexdigest()


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """Yield an unused hidden path in `folder`. Whatever is still there afterwards is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    _sweep_once(folder)
    lock = folder / f".partial-{secrets.token_hex(6)}.lock"
    lock.touch()  # Where no file can be made, this fails, and FileLock might try for ever.
    with _holding(lock) as path:
        yield path


def sweep(folder: Path) -> None:
    """Remove the scratch files that killed processes left in a folder."""
    for lock in folder.glob(f".partial-{'[0-9a-f]' * 12}.lock"):
        with suppress(OSError), _holding(lock, patience=0):  # One that is in use times out.
            pass


_sweep_once = cache(sweep)  # Listing a large folder is slow.


@contextmanager
def _holding(lock: Path, patience: float = -1) -> Iterator[Path]:
    """Take a lock and yield the scratch path beside it, then remove both.

    A process holds the lock until it has cleared up or has died.
    """
    from filelock import FileLock

    path = lock.with_suffix("")
    acquired = FileLock(lock).acquire(patience)
    try:
        yield path
    finally:
        with acquired:
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
        lock.unlink(missing_ok=True)


def publish(partial: Path, target: Path) -> None:
    """Flush a finished file or folder to the disk, then give it its name."""
    for path in (*partial.rglob("*"), partial) if partial.is_dir() else (partial,):
        sync(path)
    partial.replace(target)
    sync(target.parent)


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `target` only if the block succeeds."""
    with scratch(target.parent) as partial:
        yield partial
        publish(partial, target)
