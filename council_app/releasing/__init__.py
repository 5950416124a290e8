"""Sealing the current gold, checking a release, and comparing two."""

import logging
from collections.abc import Iterable
from itertools import islice
from os import PathLike
from pathlib import Path

from typing_extensions import TypedDict

from council.errors import ConflictError, CouncilError, InputError, NotFoundError
from council.rules import CURRENT
from council.seat_checks import caveats
from council_app.privacy import privacy_filter
from council_app.quality import quality
from council_app.settling import spot_checks
from council_app.splitting import snapshot_with_splits
from council_app.workspace import Workspace
from gold import files, releases
from gold.releases import Release, diffing, sealing, verifying
from gold.releases.evidence import Terms
from gold.releases.manifest import LeftOutCounts
from gold.store import Store, outgoing

MOST_PROBLEMS = 1000

log = logging.getLogger("council")


class Summary(TypedDict):
    gold_id: str
    names: list[str]
    sealed_at: str | None
    """The project keeps these two, outside the release. One that was copied in has no date."""
    path: str
    images: int
    boxes: int
    methods: dict[str, int]
    left_out: LeftOutCounts
    pictures_hashed: int
    withheld: dict[str, int]
    caveats: list[str]
    """Warnings about judges that share a server or skipped the sight check."""


class Sealed(Summary):
    created: bool
    """False when the same release was there already."""
    lost: dict[str, int]
    """Images of the last release that this one lacks, by what became of them."""


class Verified(TypedDict):
    ok: bool
    gold_id: str
    """Of the content as it is now."""
    images: int | None
    """How many records were derived again; None unless all is well."""
    problems: list[verifying.Problem]
    more_problems: int


def release(project: Workspace, *, name: str | None = None) -> Sealed:
    """Seal the current gold with its evidence. The same evidence gives the same release.

    A `name`, such as "v1", then works wherever the release's ID does, and never moves to another.
    """
    store = project.store
    with files.scratch(project.releases) as partial:
        target = project.releases / seal(project, partial).id
        earlier = releases.ids(store)
        with store.writing():
            if name is not None:
                releases.give_name(store, target.name, name)
            if created := not target.exists():
                files.publish(partial, target)
            elif not all(map(Release(target).is_intact, releases.SEALED)):
                raise ConflictError(f"{target} has been changed. Move it away, and seal again")
            releases.note_sealed(store, target.name)
    sealed = Release(target)
    lost = _lost(Release(project.releases / earlier[-1]), sealed) if earlier else {}
    return Sealed(**_summaries(store, [sealed])[0], created=created, lost=lost)


def seal(project: Workspace, folder: Path) -> Release:
    """Write a release into a new folder, without adding it to the project's."""
    store = project.store
    with snapshot_with_splits(project, hashed=True):
        if not outgoing.has_gold(store):
            raise CouncilError(
                "there is no gold to release yet; `council status` says what is left"
            )
        settings, seats = project.settings, tuple(project.seats)
        terms = Terms(rules=CURRENT, policy=project.policy, seats=seats, redacted=settings.redact)
        checked = spot_checks.figures(project, blind=False), quality(project, blind=False)
        sealing.write(
            store, folder, terms, privacy_filter(project), settings.semantic.suggested, *checked
        )
    return Release(folder)


def _lost(last: Release, sealed: Release) -> dict[str, int]:
    """Count, and warn of, the images that were gold in the last release and are not in this one."""
    if last.id == sealed.id:
        return {}
    try:
        lost = diffing.lost(last, sealed)
    except InputError as error:
        log.warning("This release could not be compared with the last. %s", error)
        return {}
    if lost:
        log.warning(
            "%s of the last release's %s images %s no longer gold, and so not in this one: %s. "
            "`council diff %s` lists them.",
            f"{lost.total():,}",
            f"{last.manifest['counts']['images']:,}",
            "is" if lost.total() == 1 else "are",
            "; ".join(f"{count:,} {why}" for why, count in lost.most_common()),
            last.id[:8],
        )
    return dict(lost)


def _summaries(store: Store, sealed: Iterable[Release]) -> list[Summary]:
    names, dates = releases.names(store), releases.sealed_at(store)
    return [
        Summary(
            gold_id=one.id,
            names=[name for name, gold_id in names.items() if gold_id == one.id],
            sealed_at=dates.get(one.id),
            path=str(one.folder),
            images=(counts := one.manifest["counts"])["images"],
            boxes=counts["boxes"],
            methods=counts["methods"],
            left_out=one.manifest["left_out"],
            pictures_hashed=counts["pictures_hashed"],
            withheld=one.manifest.get("withheld", {}),
            caveats=caveats(counts.get("seat_checks", [])),
        )
        for one in sealed
    ]


def list_releases(project: Workspace) -> list[Summary]:
    """List the project's releases, oldest first."""
    store = project.store
    return _summaries(store, [Release(project.releases / one) for one in releases.ids(store)])


def verify(folder: str | PathLike[str], *, images: str | PathLike[str] | None = None) -> Verified:
    """Check a release's hashes and derive each record again. It needs no project and no network.

    `images` is a folder with the pictures, which are then checked against their sealed hashes.
    """
    sealed = Release(folder)
    if images is not None and not Path(images).is_dir():
        raise NotFoundError(f"{images} is not a folder of pictures")
    found = verifying.problems(sealed, None if images is None else Path(images))
    problems = list(islice(found, MOST_PROBLEMS))
    return Verified(
        ok=not problems,
        gold_id=sealed.id,
        images=None if problems else sealed.manifest["counts"]["images"],
        problems=problems,
        more_problems=sum(1 for _ in found),
    )


def locate(project: Workspace | None, name: str | PathLike[str] | None) -> Release:
    """Find a release by its folder or, in a project, by its name or ID. None means the latest."""
    return releases.find(project.store, name) if project else Release(name or ".")


def diff(
    project: Workspace | None, before: str | PathLike[str], after: str | PathLike[str] | None = None
) -> diffing.Diff:
    """The images added, removed and changed, and why. Two folders need no project."""
    old, new = locate(project, before), locate(project, after)
    changes = releases.changes_between(project.store, old.id, new.id) if project else []
    return diffing.diff(old, new, changes)
