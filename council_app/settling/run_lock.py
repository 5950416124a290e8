"""A lock allows one paid run at a time. The system releases it however its process ends."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import filelock

from council.errors import ConflictError
from council_app.settling import refresh
from council_app.settling.removed_images import RUN_LOCK
from council_app.workspace import Workspace

_probing = threading.Lock()
"""Only one thread probes the file lock at a time, so that no probe is mistaken for a run."""


@contextmanager
def only_paid_run(project: Workspace, timeout: float = 0.3) -> Iterator[None]:
    """Hold the project's run lock, or raise `ConflictError` if another run has it.

    The timeout outlasts `is_running` in another process, which holds the lock for an instant.
    """
    try:
        lock = filelock.FileLock(project.locks / RUN_LOCK).acquire(timeout)
    except filelock.Timeout:
        raise ConflictError(
            "another run is asking this project's judges. Let it end, or stop it, and run again"
        ) from None
    with lock:
        yield


def refresh_unless_running(project: Workspace) -> bool:
    """Call `refresh` for a reader who must not wait, or return False if a paid run is going.

    A run refreshes every two seconds by itself. Readers who joined in would queue behind its
    ballots.
    """
    if is_running(project):
        return False
    refresh(project)
    return True


def is_running(project: Workspace) -> bool:
    """Say whether a run is asking the judges now."""
    if not (project.locks / RUN_LOCK).exists():
        return False
    try:
        with _probing, only_paid_run(project, timeout=0):
            return False
    except ConflictError:
        return True
