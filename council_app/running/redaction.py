"""Redaction makes copies of the pictures with their text blanked, for the judges or for export."""

import filecmp
import re
import shutil
from collections.abc import Callable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TypedDict

from council.errors import InputError
from council_app import outputs
from council_app.settling import refresh
from council_app.workspace import Workspace
from gold import files, images
from gold.images import redaction
from gold.images.redaction import Detector
from gold.store import Store, cases, pictures, redactions, verdicts
from gold.store.redactions import Copy

Advance = Callable[[int], object]


class Redaction(TypedDict):
    copies: int
    with_text: int
    """This many of the copies have something blanked."""
    withheld: list[str]
    """The images with these keys still showed text, and so have no copy."""
    missing: list[str]
    """The pictures of the images with these keys could not be read."""


def prepare(
    project: Workspace,
    *,
    limit: int | None = None,
    detector: Detector | None = None,
    advance: Advance | None = None,
) -> Redaction:
    """Make the copies that the judges need. It does nothing unless `redact` is set."""
    refresh(project)
    redactor = _Redactor(project.store, detector)
    if project.settings.redact:
        for key in redactions.awaited(project.store):
            if limit is not None and redactor.result["copies"] >= limit:
                break
            redactor.copy_of(key)
            if advance:
                advance(1)
        refresh(project)
    return redactor.result


def redact(
    project: Workspace,
    output: str | PathLike[str],
    *,
    detector: Detector | None = None,
    advance: Advance | None = None,
) -> Redaction:
    """Fill a new folder with a copy of every picture, under the name that its annotations use."""
    store, redactor = project.store, _Redactor(project.store, detector)
    with files.atomic_write(outputs.check_folder(project, output)) as folder:
        folder.mkdir()
        for key in redactions.with_pictures(store):
            if copy := redactor.copy_of(key):
                _place(copy, folder, cases.get(store, key).image or key)
            if advance:
                advance(1)
    return redactor.result


def _place(copy: Copy, folder: Path, name: str) -> None:
    """Copy into the folder, never outside it and never over another picture's copy."""
    parts = [part for part in re.split(r"[/\\:]", name) if part.strip(".")] or ["image"]
    target = folder.joinpath(*parts)
    if target.suffix.lower().replace("jpeg", "jpg") != copy.path.suffix:
        target = target.with_name(target.name + copy.path.suffix)
    if target.exists() and not filecmp.cmp(copy.path, target, shallow=False):
        target = target.with_stem(f"{target.stem}-{copy.sha256[:8]}")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(copy.path, target)


class _Redactor:
    """It makes and counts the copies, and loads the text detector only if one has to be made."""

    def __init__(self, store: Store, detector: Detector | None) -> None:
        self.store = store
        self.detector = cache(lambda: detector or redaction.ocr_detector())
        self.result = Redaction(copies=0, with_text=0, withheld=[], missing=[])

    def copy_of(self, key: str) -> Copy | None:
        store = self.store
        picture = pictures.current(store, key)
        path, pixel_digest = picture.path, picture.pixels
        if picture.problem or not path or not pixel_digest:
            self.result["missing"].append(key)
            return None
        if redactions.find(store, pixel_digest) == "not_redacted":
            try:
                image = images.load(path)
            except InputError as error:
                pictures.mark_unreadable(store, key, error.cause)
                return self.copy_of(key)
            if pictures.current(store, key) != picture:  # It changed between the hash and the load.
                return self.copy_of(key)
            suffix = ".jpg" if path.suffix.lower() in (".jpg", ".jpeg") else ".png"
            if redacted := redaction.redact(image, self.detector(), suffix):
                redactions.keep(store, pixel_digest, suffix, *redacted)
            else:
                redactions.withhold(store, pixel_digest)
        if (verdict := verdicts.find(store, key)) and verdict.reasons == "not_redacted":
            with store.writing():
                cases.unsettle(store, [key])
        if isinstance(copy := redactions.find(store, pixel_digest), str):
            self.result["withheld"].append(key)
            return None
        self.result["copies"] += 1
        self.result["with_text"] += bool(copy.blanks)
        return copy
