"""This module ends a `remove` outside the database.

If that is cut short, the next command resumes.
"""

import json
from contextlib import suppress
from pathlib import Path

import filelock

from council.cast import CastBallot
from council_app.workspace import Workspace
from gold.importer import archives
from gold.store import Store, ballots, cases, labels, own_files, rater_names, removal
from gold.store.pictures import stamp_of
from judges import cassettes

CHANGE_LOCK, RUN_LOCK = ".change.lock", ".run.lock"
FEW_NAMES = 100
"""Up to this many names, searching a cassette's bytes is quicker than parsing its lines."""


def finish_if_interrupted(project: Workspace) -> None:
    """Finish a removal or a rename, unless the command that began it is still at work."""
    store = project.store
    left = removal.pending(store)
    is_due = left is not None and (left.keys or not removal.would_hold_up_reviewers(store))
    if (is_due or is_renaming(store)) and not store.db.in_transaction:
        with suppress(filelock.Timeout), filelock.FileLock(project.locks / CHANGE_LOCK, timeout=0):
            finish_renames(store)
            with filelock.FileLock(project.locks / RUN_LOCK, timeout=0):
                finish(project)


def is_renaming(store: Store) -> bool:
    """Say whether some images have yet to follow the rename of a label or a rater."""
    return bool(labels.unfinished_rename(store) or cases.unfinished_rename(store))


def finish_renames(store: Store) -> None:
    """Finish the rename of a label or a rater. The caller holds the change lock."""
    labels.finish_rename(store)
    rater_names.finish_rename(store)


def finish(project: Workspace) -> bool:
    """Finish a pending removal. The caller holds the change lock and the run lock.

    Returns False if the database's old pages are not yet cleared.
    """
    store = project.store
    if (left := removal.pending(store)) is None:
        return True
    if left.keys:
        for path in sorted(project.cassettes.glob("[!.]*.jsonl")):
            _stub_lines(store, path, left)
        for path in removal.redacted_copies(store, left):
            path.unlink()
        archives.record_earlier_files(store)
        own_files.delete_unused(store)
    return removal.clear_free_pages(store)


def _stub_lines(store: Store, path: Path, left: removal.Traces) -> None:
    keys, pixels, reassigned = set(left.keys), set(left.pixels), []

    def stubbed(cast: CastBallot) -> CastBallot:
        # A replayed line may bear another project's key for the picture.
        if cast.key not in keys and (
            cast.shown.image not in pixels or cases.body_of(store, cast.key)
        ):
            return cast
        if other := removal.key_with_fingerprint(store, cast.shown.fingerprint):
            reassigned.append(other)
            return cast.model_copy(update={"key": other})
        return cassettes.stub(cast)

    data, known = path.read_bytes(), ballots.indexed(store).get(path.name)
    was_indexed = known is not None and known.stamp == stamp_of(path)
    names = [*(json.dumps(key, ensure_ascii=False) for key in keys), *pixels]
    if len(names) > FEW_NAMES or any(name.encode() in data for name in names):
        cassettes.rewrite(path, stubbed)
    with store.writing():
        if reassigned or not was_indexed:
            ballots.forget(store, path.name)
            return
        # The index has lost the same lines. Reading the file again would unsettle all its images.
        lines = path.read_bytes().splitlines(keepends=True)
        position = stamp_of(path), sum(map(len, lines)), len(lines), b"".join(lines[-1:])
        ballots.note_progress(store, path.name, ballots.IndexPosition(*position))
