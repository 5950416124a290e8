"""The folder `calibration/` holds a calibration's trials as a project of their own.

The user may have a folder, or even a project, of that name. Theirs is never written over.
"""

import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import tomlkit
from filelock import FileLock, Timeout
from tomlkit.exceptions import TOMLKitError

from council.cast import CastBallot
from council.errors import ConflictError, InputError
from council_app.workspace import Workspace
from gold.files import atomic_write, scratch
from gold.store import Store, cases, redactions
from gold.store.ballots import Spending
from gold.store.unchanged import in_its_format
from judges import cassettes

NAME = "calibration"
_MARK = "# Written by `council judges calibrate`, which replaces it.\n"


@contextmanager
def opened(
    project: Workspace, settings: Mapping[str, object], *, dry_run: bool
) -> Iterator[Workspace]:
    """Open the trials' project under these settings. A dry run gets a copy, which is not kept."""
    folder = project.folder / NAME
    if not _is_ours(folder) and any(folder.glob("council.*")):
        raise InputError(folder, None, "a calibration needs this folder. Move your project from it")
    with _copy_of(folder) if dry_run else _locked(folder) as place:
        with atomic_write(place / "council.toml") as partial:
            partial.write_text(_MARK + tomlkit.dumps(settings), encoding="utf-8")
        with Workspace(place) as trial_project:
            yield trial_project


def erase(project: Workspace, keys: Collection[str]) -> None:
    """Erase whatever the trials' project holds of these images."""
    if not _is_ours(folder := project.folder / NAME):
        return
    prefixes = tuple(f"{key}/" for key in keys)

    def stubbed(cast: CastBallot) -> CastBallot:
        return cassettes.stub(cast) if cast.key.startswith(prefixes) else cast

    with _locked(folder):
        for path in folder.glob("cassettes/*.jsonl"):
            cassettes.rewrite(path, stubbed)
        # The next calibration makes the rest again, from the project and the cassettes.
        with closing(Store(folder / "council.db")) as store:
            redactions.delete_all(store)
        for name in ("council.db", "council.db-wal", "council.db-shm"):
            (folder / name).unlink(missing_ok=True)


def spending(project: Workspace) -> list[Spending]:
    """Return a row for each call that a calibration made. The cassettes outlast the database."""
    if not _is_ours(folder := project.folder / NAME):
        return []
    casts = (cast for path in folder.glob("cassettes/*.jsonl") for cast, _ in cassettes.read(path))
    return [
        Spending(
            model=cast.seat.model,
            provider=cast.seat.provider,
            calls=1,
            unpriced_calls=cast.usage.cost is None,
            input_tokens=cast.usage.input_tokens,
            output_tokens=cast.usage.output_tokens,
            cost=cast.usage.cost or 0.0,
        )
        for cast in casts
        if cast and cast.replay_source is None
    ]


def _is_ours(folder: Path) -> bool:
    """Say whether a calibration wrote the settings in this folder."""
    try:
        text = (folder / "council.toml").read_text(encoding="utf-8")
        settings = tomlkit.parse(text).unwrap()
    except (OSError, UnicodeError, TOMLKitError):
        return False
    if text.startswith(_MARK):
        return True
    # Earlier releases wrote no mark. Their settings have no comments, and their trials no raters.
    has_our_keys = "labels" in settings and bool(settings.keys() & {"semantic", "same_objects"})
    if not has_our_keys or text != tomlkit.dumps(settings):
        return False
    if not (folder / "council.db").exists():
        return (folder / "cassettes").is_dir()
    with in_its_format(folder / "council.db") as store:
        return not cases.raters(store)


@contextmanager
def _copy_of(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder with the answers that earlier calibrations paid for."""
    with scratch(folder.parent) as copy:
        (copy / "cassettes").mkdir(parents=True)
        for path in folder.glob("cassettes/*.jsonl"):
            shutil.copyfile(path, copy / "cassettes" / path.name)
        yield copy


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    try:
        lock = FileLock(folder / ".calibration.lock").acquire(blocking=False)
    except Timeout as error:
        raise ConflictError("a calibration of this project is running") from error
    with lock:
        yield folder
