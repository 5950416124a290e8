"""This module decides which pixels the judges may be shown for an image."""

from collections.abc import Sequence
from pathlib import Path

from council.cases import Case
from council.errors import InputError
from council.pictures import JudgePicture, hides
from council_app.workspace import Workspace
from gold.images import upright_size
from gold.store import cases, pictures, redactions


def picture_for_judges(project: Workspace, key: str) -> JudgePicture | str:
    """Return the file to show, or else the reason for review. Nothing else ever goes to a judge."""
    return pictures_for_judges(project, [key])[key]


def pictures_for_judges(project: Workspace, keys: Sequence[str]) -> dict[str, JudgePicture | str]:
    if not keys:
        return {}
    redact, seen = project.settings.redact, pictures.look(project.store, keys)
    return {key: _to_show(project, key, picture, redact) for key, picture in seen.items()}


def _to_show(
    project: Workspace, key: str, picture: pictures.Picture, redact: bool
) -> JudgePicture | str:
    if picture.problem or not picture.file or not picture.pixels:
        return "image_missing"
    if not redact:
        return JudgePicture(picture.file, picture.pixels)
    if isinstance(copy := redactions.find(project.store, picture.pixels), str):
        return copy
    drawn = cases.get(project.store, key).annotations if copy.blanks else ()
    if hides(copy.blanks, (box.xyxy for annotation in drawn for box in annotation.boxes)):
        return "text_withheld"
    return JudgePicture(copy.path, copy.sha256)


def picture_problem(case: Case, picture: JudgePicture) -> str | None:
    """Say what the picture's header shows to be wrong, if anything."""
    return size_problem(picture.file, case.width, case.height)


def size_problem(path: str | Path, width: int | None, height: int | None) -> str | None:
    """Say why a file is unreadable, or not of the size at which it was labelled, if either is so."""
    try:
        size = upright_size(path)
    except InputError as error:
        return error.cause
    if (width or size[0], height or size[1]) != size:
        return f"it is {size[0]}×{size[1]}, but was labelled at {width}×{height}"
    return None
