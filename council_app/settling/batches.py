"""Stale images are settled in batches: their evidence is loaded, ruled on and saved as rows."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import ceil
from typing import NamedTuple

from council.methods import Method
from council.pictures import JudgePicture
from council_app.settling import decision_index, loading
from council_app.settling.judge_picture import size_problem
from council_app.settling.rows import Context, Settled, settle_image, settle_images
from council_app.workspace import Workspace
from gold import workers
from gold.store import ballots, cases, evidence, outgoing, pictures, questions, verdicts
from gold.store.evidence import StoredImage

TELL_EVERY = 10.0
"""Progress is logged at this interval in seconds."""

log = logging.getLogger("council")
_LONG_JOB = threading.Lock()
"""A thread that finds a long job under way waits for it, rather than do the same work beside it."""


class _Loaded(NamedTuple):
    images: list[StoredImage]
    foreign_commits: int
    """Other connections had made this many commits. While that holds, the evidence is current."""


def settle_stale(project: Workspace, is_outdated: Callable[[], bool]) -> None:
    """Settle the stale images until none is left, or `is_outdated` says that the settings changed."""
    store = project.store
    while (stale := verdicts.count_stale(store)) and not is_outdated():
        size = workers.batch_size(evidence.mean_bytes(store, "stale"))
        if stale <= size or store.db.in_transaction:
            with store.writing():
                _settle_once(project, size, is_outdated)
        else:
            with _LONG_JOB, store.unsynced():
                _settle_once(project, size, is_outdated)


def _settle_once(project: Workspace, size: int, is_outdated: Callable[[], bool]) -> None:
    """Go once through the stale images. Others may write while the rules are being applied."""
    store, done, last_logged = project.store, 0, time.monotonic()
    with store.reading():
        context, context_commits = _context(project), store.foreign_commits
        count = ceil(verdicts.count_stale(store) / size)
    batches = islice(_load_stale(project, context, size), count)
    with workers.in_order(partial(_apply_rules, context), batches, count) as results:
        for (images, loaded_commits), settled in results:
            with store.writing():
                commits = store.foreign_commits
                if is_outdated() or (commits != context_commits and _context(project) != context):
                    return
                context_commits = commits
                if commits != loaded_commits:
                    images, settled = _brought_up_to_date(project, context, images, settled)
                save(project, context, images, settled)
            done += len(images)
            if time.monotonic() - last_logged >= TELL_EVERY:
                last_logged, total = time.monotonic(), done + verdicts.count_stale(store)
                log.info("Applied the rules to %s of %s images.", f"{done:,}", f"{total:,}")


def _context(project: Workspace) -> Context:
    store = project.store
    excluded = frozenset(cases.excluded(store))
    return Context(project.policy, project.seats, excluded, outgoing.pseudonyms(store))


def _load_stale(project: Workspace, context: Context, size: int) -> Iterator[_Loaded]:
    store, last = project.store, ""
    while True:
        with store.writing():  # Loading notes what it sees of the pictures.
            if not (keys := verdicts.stale(store, size, after=last)):
                return
            batch = _Loaded(loading.load(project, keys, context.seats), store.foreign_commits)
        yield batch
        last = keys[-1]


def _apply_rules(context: Context, batch: _Loaded) -> list[Settled]:
    return settle_images(context, batch.images)


def _brought_up_to_date(
    project: Workspace, context: Context, images: list[StoredImage], batch: list[Settled]
) -> tuple[list[StoredImage], list[Settled]]:
    """Load a batch again, and settle those of its images again whose evidence has changed.

    Images that somebody else has settled or removed meanwhile are left out.
    """
    before = {image.key: (image, settled) for image, settled in zip(images, batch, strict=True)}
    now = loading.load(project, verdicts.stale_among(project.store, list(before)), context.seats)
    return now, [
        settled if image == old else settle_image(context, image)
        for image in now
        for old, settled in [before[image.key]]
    ]


def save(
    project: Workspace, context: Context, images: Sequence[StoredImage], batch: Sequence[Settled]
) -> None:
    """Store what the rules made of these images, once their pictures and ballots are confirmed."""
    batch, unhashed = list(batch), _need_no_hash(project, zip(images, batch, strict=True))
    for n, image in enumerate(images):
        if image.key in unhashed:
            batch[n] = _with_docket(batch[n], None)
        elif batch[n].has_docket:
            batch[n] = _confirmed(project, context, image, batch[n])
    records = [(settled.row.key, settled.record) for settled in batch if settled.record]
    verdicts.save(project.store, [settled.row for settled in batch], records)
    keys = [image.key for image in images]
    questions.replace(project.store, keys, [row for settled in batch for row in settled.questions])
    questions.save_facts(project.store, keys, [settled.facts for settled in batch if settled.facts])
    decision_index.save(project.store, [settled.decisions for settled in batch])


def _confirmed(
    project: Workspace, context: Context, image: StoredImage, settled: Settled
) -> Settled:
    """Complete the row of an image with a docket, settling it again if its evidence was misguessed.

    A picture that no judge has yet seen is also checked, so that a run does not stumble on it.
    """
    key, seats = image.key, context.seats
    while settled.has_docket and (
        corrected := loading.correct(project, image, seats, settled.docket)
    ):
        image, settled = corrected, settle_image(context, corrected)
    picture, docket, row = image.picture, settled.docket, settled.row
    if not (docket and isinstance(picture, JudgePicture)) or row.method_id == Method.REVIEWED:
        return settled
    if not row.ballots and (problem := size_problem(picture.file, *settled.stated_size)):
        pictures.mark_unreadable(project.store, key, problem)
        return settle_image(context, loading.reload(project, key, seats))
    return _with_docket(settled, picture)


def _need_no_hash(project: Workspace, pairs: Iterable[tuple[StoredImage, Settled]]) -> set[str]:
    """Return the images with a docket whose pictures need not be read yet.

    A hash serves only to find ballots. While a project has none, it is enough that the file is still
    the one whose size was read. `ballots.hash_dockets` does the rest when the time comes.
    """
    keys = [
        image.key
        for image, settled in pairs
        if settled.docket
        and not image.pieces.keys() & {"review", "answers"}
        and settled.stated_size in (image.size, (None, None))
    ]
    if not keys or project.settings.redact or ballots.any_cast(project.store):
        return set()
    return pictures.only_measured(project.store, keys)


def _with_docket(settled: Settled, picture: JudgePicture | None) -> Settled:
    """Complete a row with what the judges would be shown. Without `picture`, it lacks the hash."""
    if (docket := settled.docket) is None:
        return settled
    shown = docket.as_json(picture.sha256 if picture else "")
    fingerprint = docket.fingerprint(picture) if picture else None
    return settled._replace(row=settled.row._replace(fingerprint=fingerprint, shown=shown))
