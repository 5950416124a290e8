"""Removing images erases them from a project, with all that it holds of them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import msgspec
from typing_extensions import TypedDict

from council.errors import CouncilError
from council_app import outputs, trial_folder
from council_app.settling import refresh, removed_images
from council_app.settling.change_lock import one_at_a_time
from council_app.settling.run_lock import only_paid_run
from council_app.wording import some
from council_app.workspace import Workspace
from gold import files, releases
from gold.store import cases, own_files, redactions, removal

log = logging.getLogger("council")

_FOLDERS_WITH_PICTURES = (
    *(own_files.ARCHIVES, own_files.UPLOADS, redactions.FOLDER),
    *("", "explanations", "feedback"),
)
"""A command that was killed may have left a half-written copy or page in one of these."""


class Removed(TypedDict):
    keys: list[str]
    annotations: int
    reviews: int
    answers: int
    ballots: int
    files: list[str]
    """These are the project's own copies and pages that show the images. They are deleted."""
    releases: list[str]
    prediction_runs: list[str]
    """These releases and runs still hold the images, since they never change."""
    pictures: list[str]
    """These are the user's own pictures, which are left where they are."""
    other_files: list[str]
    """These files lie where a page of the images would, but are not known to be council's."""
    same_picture: list[str]
    """These other images have the same picture as one that is removed."""
    dry_run: bool


class _Keyed(msgspec.Struct):
    key: str


def remove_images(
    project: Workspace, keys: str | Sequence[str], *, dry_run: bool = False
) -> Removed:
    """Erase images with their annotations, reviews, answers and ballots. It cannot be undone."""
    store, keys = project.store, list(dict.fromkeys([keys] if isinstance(keys, str) else keys))
    if not keys:
        raise CouncilError("name the key of an image to remove")
    with one_at_a_time(project), nullcontext() if dry_run else only_paid_run(project):
        refresh(project)
        stored = [cases.get(store, key, with_excluded=True) for key in keys]
        left, places = removal.traces(store, keys), dict(_places_of_pages(project, keys))
        pages = [path for path, mark in places.items() if outputs.is_ours(path, mark)]
        copies = [*own_files.unused(store, without=keys), *removal.redacted_copies(store, left)]
        shown = removal.picture_paths(store, keys)
        result = Removed(
            keys=keys,
            annotations=sum(len(case.annotations) + bool(case.gold) for case in stored),
            reviews=removal.count_rows(store, "reviews", keys),
            answers=removal.count_rows(store, "answers", keys),
            ballots=removal.count_rows(store, "ballots", keys),
            files=[str(path) for path in (*copies, *pages)],
            releases=_releases_with(project, set(keys)),
            prediction_runs=_runs_with(project, set(keys)),
            pictures=sorted(
                str(p) for p in shown if p.is_file() and not own_files.is_own(store, p)
            ),
            other_files=sorted(str(p) for p in places.keys() - set(pages) if p.is_file()),
            same_picture=removal.same_picture(store, keys),
            dry_run=dry_run,
        )
        log.info(
            "This %s %s, with %s, %s, %s and %s.",
            "would erase" if dry_run else "erases",
            some(len(keys), "image"),
            some(result["annotations"], "annotation"),
            some(result["reviews"], "review"),
            some(result["answers"], "answer"),
            some(result["ballots"], "ballot"),
        )
        if dry_run:
            return result
        trial_folder.erase(project, keys)
        for page in pages:
            page.resolve().unlink(missing_ok=True)
        for name in _FOLDERS_WITH_PICTURES:
            files.sweep(project.folder / name)
        removal.erase(store, left)
        if not removed_images.finish(project):
            log.warning(
                "Others are using council.db, so its unused space may hold traces for now. The "
                "first command after they have finished clears that."
            )
    return result


def _places_of_pages(project: Workspace, keys: Sequence[str]) -> Iterator[tuple[Path, bytes]]:
    """Yield each path where a page may show these images, with the mark that such a page has."""
    folder = project.folder
    for key in keys:
        yield from ((path, outputs.EXPLANATION) for path in outputs.explanation_paths(project, key))
    yield folder / "report.html", outputs.REPORT
    yield folder / "dry-run.html", outputs.DRY_RUN
    yield from ((path, outputs.FEEDBACK) for path in folder.glob("feedback/*.html"))


def _releases_with(project: Workspace, keys: set[str]) -> list[str]:
    """Return the releases that name any of these keys, as gold or as left out."""
    decode, holding = msgspec.json.Decoder(_Keyed).decode, []
    for name in releases.ids(project.store):
        for listing in (releases.IMAGES, releases.LEFT_OUT):
            with (
                suppress(OSError, ValueError),
                (project.releases / name / listing).open("rb") as file,
            ):
                if name not in holding and any(decode(line).key in keys for line in file):
                    holding.append(name)
    return holding


def _runs_with(project: Workspace, keys: set[str]) -> list[str]:
    holding = []
    for path in sorted(project.predictions.glob("[!.]*/names.json")):
        with suppress(OSError, ValueError):
            if keys.intersection(msgspec.json.decode(path.read_bytes())[0]):
                holding.append(path.parent.name)
    return holding
