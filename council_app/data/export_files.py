"""Putting an export on disk: as a file, a file for each part, a folder or a zip."""

import gzip
import io
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO

from council.errors import InputError
from council_app import outputs
from council_app.workspace import Workspace
from gold.files import publish, scratch, whole
from gold.formats.names import PICTURE_SUFFIXES
from gold.formats.writers import EXPORTS
from gold.formats.writers.base import safe_name

WriteText = Callable[[IO[str]], None]


def writer_of(format: str) -> ModuleType:
    """Loaded by name, so that an export pays only for the libraries that its format needs."""
    return import_module(f"gold.formats.writers.{format.replace('-', '_')}")


def check_target(
    project: Workspace, path: Path, marks: tuple[outputs.Mark, ...], is_folder: bool
) -> None:
    packing = path.suffix.lower()
    if packing in PICTURE_SUFFIXES:
        raise InputError(path, None, "this is a picture's name, and an export is no picture")
    if is_folder and packing == ".gz":
        raise InputError(path, None, "this format is a folder. Name a folder, or a .zip")
    if is_folder and packing != ".zip":
        outputs.check_folder(project, path)
    else:
        outputs.check_file(project, path, *marks)


def write_text(path: Path, write: WriteText, *, packed: bool = False) -> None:
    with path.open("wb") as file:
        # With no name or time in its header, so that the same gold gives the same bytes.
        raw = gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else file
        with io.TextIOWrapper(raw, encoding="utf-8", newline="") as stream:
            write(stream)


def write_folder(target: Path, write: Callable[[Path], None]) -> None:
    """A folder's files are not each synced: that takes minutes, and they can be written again."""
    target = target.resolve()
    with scratch(target.parent) as work:
        (folder := work / "gold").mkdir(parents=True)
        write(folder)
        if target.suffix.lower() == ".zip":
            publish(Path(shutil.make_archive(str(work / "packed"), "zip", folder)), target)
            return
        if target.exists():
            target.rmdir()
        folder.rename(target)


def holds_parts(path: Path, has_parts: bool) -> bool:
    """Whether the path is a zip or a folder. With several parts, so is a name with no suffix."""
    return path.suffix.lower() == ".zip" or path.is_dir() or (has_parts and not path.suffix)


def write_files(
    project: Workspace,
    path: Path,
    format: str,
    everything: WriteText,
    parts: Mapping[str, WriteText],
) -> list[Path]:
    """A file gets everything, with any `parts` beside it. A zip or a folder gets only the parts."""
    packing = path.suffix.lower()
    if holds_parts(path, bool(parts)):
        if packing != ".zip":
            outputs.check_folder(project, path)
        inside = {_inner_name(format, part): w for part, w in (parts or {"": everything}).items()}

        def fill(folder: Path) -> None:
            for name, write in inside.items():
                (folder / name).parent.mkdir(exist_ok=True)
                write_text(folder / name, write)

        write_folder(path, fill)
        return [path] if packing == ".zip" else [path / name for name in inside]
    files = {path: everything} | {_beside(path, part): write for part, write in parts.items()}
    targets = [outputs.check_file(project, one, *EXPORTS[format].marks) for one in files]
    with ExitStack() as unfinished:
        for target, write in zip(targets, files.values(), strict=True):
            write_text(unfinished.enter_context(whole(target)), write, packed=packing == ".gz")
    return list(files)


def _inner_name(format: str, part: str) -> str:
    """Where CVAT and Datumaro look for it."""
    if format == "coco":
        return f"annotations/instances_{safe_name(part or 'default')}.json"
    return f"{safe_name(part or 'annotations')}{EXPORTS[format].suffix}"


def _beside(path: Path, part: str) -> Path:
    """`gold.json.gz` and `train` give `gold_train.json.gz`."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return path.with_name(
        f"{plain.stem}_{safe_name(part or 'images')}{path.name[len(plain.stem) :]}"
    )
