"""This imports the cases and pictures of a request. No name in it is ever used as a path."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from fastapi import UploadFile

from council.cases import Case
from council.errors import InputError
from council_app.data import imports
from council_app.reviewing.tasks import refuse_if_withheld
from council_app.settling.change_lock import one_at_a_time
from council_app.workspace import Workspace
from gold import files, images
from gold.formats.ledger import Imported
from gold.formats.readers import native
from gold.formats.sources import File
from gold.store import own_files


def submit(
    project: Workspace, lines: UploadFile, pictures: Sequence[UploadFile], *, replace: bool
) -> Imported:
    """Import all the cases or none. A picture is kept in `uploads/`, under the hash of its bytes."""
    folder = project.folder / own_files.UPLOADS
    added: list[Path] = []
    with one_at_a_time(project), files.scratch(folder) as partial:
        _copy(lines, partial)
        entries = native.read(File(str(partial), "cases.jsonl", lines.filename or "cases"))
        cases = [case for case, _ in entries]
        try:
            paths: dict[str, Path] = {}
            for picture, keys in zip(pictures, _owners(cases, pictures), strict=True):
                target = folder / _name_for(picture, partial)
                if not target.exists():
                    own_files.record(project.store, {target: target.name})
                    files.publish(partial, target)
                    added.append(target)
                paths |= dict.fromkeys(keys, target)
            for case in cases:
                refuse_if_withheld(project.store, case.key)
            return imports.import_cases(project, cases, pictures=paths, replace=replace)
        except BaseException:
            for path in added:
                path.unlink()
            raise


def _copy(upload: UploadFile, path: Path) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)


def _name_for(picture: UploadFile, partial: Path) -> str:
    """Write a picture to `partial`, check that it can be read, and return the hash of its bytes."""
    _copy(picture, partial)
    try:
        images.upright_size(partial)
    except InputError as error:
        raise InputError(picture.filename, None, "not a readable picture") from error
    return files.digest_of(partial)


def _owners(cases: Sequence[Case], pictures: Sequence[UploadFile]) -> list[list[str]]:
    """List for each picture the cases whose `image`, or else key, is its name or ends in it."""
    keys: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        keys[case.image or case.key].append(case.key)
    ending_in: dict[str, list[str]] = defaultdict(list)
    for name in keys:
        ending_in[name.replace("\\", "/").rpartition("/")[2]].append(name)
    taken: dict[str, list[str]] = {}
    for picture in pictures:
        given = picture.filename or ""
        names = [given] if given in keys else ending_in[given]
        if not names:
            raise InputError(given, None, "no case has this as its `image`")
        if names[1:]:
            cause = f"it could be {names[0]} or {names[1]}. Send it under its whole name"
            raise InputError(given, None, cause)
        if names[0] in taken:
            raise InputError(given, None, f"two pictures were sent for {names[0]}")
        taken[names[0]] = keys[names[0]]
    return list(taken.values())
