"""A PATH holds one file, a folder of them, or an archive. Readers see only its `File`s."""

import gzip
import lzma
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from io import BufferedIOBase
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from council.errors import InputError
from gold.files import digest_of
from gold.formats import names

GIB = 2**30
MOST_FILE_BYTES = 2 * GIB
"""A file that is read whole may be this large, once unzipped. JSON Lines has no limit."""
MOST_ARCHIVE_BYTES = 100 * GIB
MOST_ARCHIVE_FILES = 3_000_000
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, RuntimeError, ValueError),
)


class File(NamedTuple):
    path: str
    name: str
    """This is the file's path within its folder or archive, with forward slashes."""
    shown: str
    """Messages show this path."""

    @property
    def suffix(self) -> str:
        return "." + self.name.lower().removesuffix(".gz").rpartition(".")[2]

    @property
    def folder(self) -> str:
        """Return the part of `name` before its last slash."""
        return self.name.rpartition("/")[0]

    @property
    def base(self) -> str:
        """Return the file's name without its suffix."""
        return self.name[: self.name.lower().rfind(self.suffix)]

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        try:
            zipped = self.name.lower().endswith(".gz")
            with gzip.open(self.path) if zipped else open(self.path, "rb") as stream:  # noqa: PTH123
                yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(self.shown, None, f"damaged gzip data ({error})") from error

    def read(self) -> bytes:
        with open(self.path, "rb", buffering=0) as raw:  # noqa: PTH123
            data = raw.read() if os.fstat(raw.fileno()).st_size <= MOST_FILE_BYTES else None
        if data is not None and self.name.lower().endswith(".gz"):
            with self.open() as stream:
                # It is measured first, so that a small file which unzips to a vast one takes no
                # memory.
                fits = stream.seek(MOST_FILE_BYTES + 1) <= MOST_FILE_BYTES
                data = gzip.decompress(data) if fits else None
        if data is None:
            cause = f"past the limit of {MOST_FILE_BYTES / GIB:g} GiB. Split it, or use JSON Lines"
            raise InputError(self.shown, None, cause)
        return data

    def text(self, encoding: str = "utf-8", fix: str = "Save it as UTF-8") -> str:
        data = self.read()
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(self.shown, f"line {line}", f"not {encoding} text. {fix}") from error


@dataclass(frozen=True)
class Source:
    path: Path
    """This is the path as the user gave it."""
    root: Path
    """The files' names are relative to this folder."""
    files: list[File]
    """These are all files but pictures and hidden ones, in name order."""
    is_archive: bool = False

    @property
    def is_one_file(self) -> bool:
        return not self.is_archive and not self.path.is_dir()

    def image_names(self, files: Sequence[File], holder: str) -> list[str]:
        """Return each label file's image name: `obj_train_data/day/1.txt` gives `day/1`.

        Folders that match the pattern `holder`, such as `labels`, are left out.
        """
        wrapper = re.compile(rf"{holder}|obj_\w+_data", re.IGNORECASE)
        shared = names.shared_folder(file.name for file in files).split("/")[:-1]
        skip = int(bool(shared) and (self.is_archive or shared[0] == self.path.name))
        skip = max([skip, *(n for n, folder in enumerate(shared, 1) if wrapper.fullmatch(folder))])
        paths = [file.base.split("/")[skip:] for file in files]
        return ["/".join([*filterfalse(wrapper.fullmatch, path[:-1]), path[-1]]) for path in paths]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVE_SUFFIXES)


def open_source(path: Path, temporary: Path) -> Source:
    """List what a PATH holds. An archive is unpacked into the `temporary` folder."""
    if not path.exists():
        raise InputError(path, None, "there is no such file or folder")
    real = Path(os.path.abspath(path))  # noqa: PTH100 - pictures lie beside a link, not its target
    if path.is_dir():
        return Source(path, real, _files(real, path))
    if not path.is_file():
        raise InputError(path, None, "a pipe or device cannot be imported. Save it to a file first")
    if not is_archive(path):
        return Source(path, real.parent, [File(str(real), path.name, str(path))])
    if not (root := temporary / digest_of(path)[:16]).exists():
        unpack(path, root)
    return unpacked_source(path, root)


def unpacked_source(path: Path, root: Path) -> Source:
    """List an archive that has been unpacked into the folder `root`."""
    return Source(path, root, _files(root, path), is_archive=True)


def walk(root: Path) -> Iterator[tuple[str, str]]:
    """Yield the path and the relative name of each file below a folder, except hidden ones."""
    seen = set()
    for folder, folders, files in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "__MACOSX")
        within = Path(folder).relative_to(root).as_posix()
        prefix = "" if within == "." else f"{within}/"
        for name in files:
            if not (prefix + name).isascii() and re.search("[\ud800-\udfff]", prefix + name):
                raise InputError(folder, name, "this file's name is not UTF-8. Rename it")
            if not name.startswith("."):
                yield f"{folder}{os.sep}{name}", names.tidy(prefix + name)


def _files(root: Path, shown: Path) -> list[File]:
    prefix = f"{shown}{os.sep}"
    files = (File(path, n, prefix + n) for path, n in walk(root) if not names.is_picture(n))
    return sorted(files, key=lambda file: file.name)


def unpack(archive: Path, folder: Path) -> dict[str, str]:
    """Unpack an archive into a new folder, and return each file's SHA-256 by its name."""
    digests = {}
    with _reading(archive):
        folder.mkdir(parents=True)
        for name, stream in _members(archive, shutil.disk_usage(folder).free):
            try:
                (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as file:
                    digests[name] = _digest(stream, file.write)
            except FileExistsError as error:
                raise InputError(archive, name, "the archive holds this name twice") from error
    return digests


def member_digests(archive: Path) -> dict[str, str]:
    """Return what `unpack` would, without writing anything."""
    with _reading(archive):
        return {name: _digest(stream) for name, stream in _members(archive, MOST_ARCHIVE_BYTES)}


def _digest(stream: BufferedIOBase, copy: Callable[[bytes], object] = len) -> str:
    digest = sha256()
    while chunk := stream.read(2**18):
        digest.update(chunk)
        copy(chunk)
    return digest.hexdigest()


@contextmanager
def _reading(archive: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = f"the archive cannot be unpacked ({' '.join(str(error).split())})"
        raise InputError(archive, None, cause) from error


def _members(archive: Path, free: int) -> Iterator[tuple[str, BufferedIOBase]]:
    """Yield an archive's regular files. No link is ever made, so no later path can lead through one."""

    def check(files: int, size: int) -> None:
        if files > MOST_ARCHIVE_FILES or size > MOST_ARCHIVE_BYTES:
            limit = f"{MOST_ARCHIVE_FILES:,} files or {MOST_ARCHIVE_BYTES / GIB:g} GiB"
            raise InputError(archive, None, f"past the limit of {limit}. Import it unpacked")
        if size > free:
            raise InputError(archive, None, "the project's disk has no room to unpack it")

    def inside(name: str) -> str:
        if names.is_local(name := names.tidy(name)):
            raise InputError(archive, name, "this path leads out of the archive")
        return name

    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            members = [(inside(m.filename), m) for m in zipped.infolist()]
            check(len(members), sum(member.file_size for _, member in members))
            for name, member in members:
                if name and not name.endswith("/"):
                    with zipped.open(member) as stream:
                        yield name, stream  # type: ignore[misc]
        return
    with tarfile.open(archive) as tarred:
        size = 0
        for count, entry in enumerate(tarred, 1):
            check(count, size := size + entry.size)
            if entry.isfile():
                yield inside(entry.name), tarred.extractfile(entry)  # type: ignore[misc]
