"""A lock makes the commands that change a project wait for each other."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from council_app.settling import removed_images
from council_app.settling.run_lock import only_paid_run
from council_app.workspace import Workspace
from gold.importer import archives
from gold.store import removal

log = logging.getLogger("council")

_holders: set[tuple[int, Path]] = set()
"""These threads hold a change lock, and each is listed with the path of its lock."""


@contextmanager
def one_at_a_time(project: Workspace) -> Iterator[None]:
    """Make imports, renames, exclusions, splits and removals wait for each other.

    Reviewers do not wait for this lock. A thread that holds it may take it again.
    """
    path = project.locks / removed_images.CHANGE_LOCK
    if (holder := (threading.get_ident(), path)) in _holders:
        yield
        return
    lock = filelock.FileLock(path)
    try:
        acquired = lock.acquire(0)
    except filelock.Timeout:
        log.info("Waiting for another command that is changing this project.")
        acquired = lock.acquire()
    with acquired:
        archives.record_earlier_files(project.store)
        removed_images.finish_renames(project.store)
        if (pending := removal.pending(project.store)) and pending.keys:
            with only_paid_run(project):
                removed_images.finish(project)
        _holders.add(holder)
        try:
            yield
        finally:
            _holders.remove(holder)
