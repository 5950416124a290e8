"""An export is put on disk as a file, a file for each part, a folder or a zip."""

import gzip
import io
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from council.errors import InputError
from council_app import outputs
from council_app.workspace import Workspace
from gold.files import atomic_write, publish, scratch
from gold.formats.names import PICTURE_SUFFIXES
from gold.formats.writers import ExportFormat
from gold.formats.writers.base import safe_name

WriteText = Callable[[IO[str]], None]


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
        # The header has no name or time, so that the same gold gives the same bytes.
        raw = gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else file
        with io.TextIOWrapper(raw, encoding="utf-8", newline="") as stream:
            write(stream)


def write_folder(target: Path, write: Callable[[Path], None]) -> None:
    """Write a folder or a zip whole. A folder's files are not each synced, since that takes minutes."""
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
    """Say whether a path is a zip or a folder. With several parts, a name with no suffix is one."""
    return path.suffix.lower() == ".zip" or path.is_dir() or (has_parts and not path.suffix)


def write_files(
    project: Workspace,
    path: Path,
    kind: ExportFormat,
    everything: WriteText,
    parts: Mapping[str, WriteText],
) -> list[Path]:
    """Write everything to a file, with any `parts` beside it. A zip or a folder gets only the parts."""
    packing = path.suffix.lower()
    if holds_parts(path, bool(parts)):
        if packing != ".zip":
            outputs.check_folder(project, path)
        inside = {_inner_name(kind, part): w for part, w in (parts or {"": everything}).items()}

        def fill(folder: Path) -> None:
            for name, write in inside.items():
                (folder / name).parent.mkdir(exist_ok=True)
                write_text(folder / name, write)

        write_folder(path, fill)
        return [path] if packing == ".zip" else [path / name for name in inside]
    files = {path: everything} | {_beside(path, part): write for part, write in parts.items()}
    targets = [outputs.check_file(project, file, *kind.marks) for file in files]
    with ExitStack() as unfinished:
        for target, write in zip(targets, files.values(), strict=True):
            write_text(
                unfinished.enter_context(atomic_write(target)), write, packed=packing == ".gz"
            )
    return list(files)


def _inner_name(kind: ExportFormat, part: str) -> str:
    pattern, name_of_everything = kind.inner_name
    return pattern.format(safe_name(part or name_of_everything)) + kind.suffix


def _beside(path: Path, part: str) -> Path:
    """Name a part's file: `gold.json.gz` and `train` give `gold_train.json.gz`."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return path.with_name(
        f"{plain.stem}_{safe_name(part or 'images')}{path.name[len(plain.stem) :]}"
    )
