"""A snapshot lets the gold be read while others may be changing it."""

from collections.abc import Iterator
from contextlib import contextmanager

from council_app.settling import refresh
from council_app.settling.change_lock import one_at_a_time
from council_app.settling.removed_images import is_renaming
from council_app.workspace import Workspace
from gold.store import outgoing, verdicts


@contextmanager
def settled_snapshot(project: Workspace, *, hashed: bool = False) -> Iterator[None]:
    """Open a view of the store in which nothing is out of date. It keeps nobody from writing.

    With `hashed`, every gold image's picture has its hash.
    """
    while True:
        settings = project.settings
        wait_for_rename(project)
        refresh(project, pixels=True)
        if hashed:
            outgoing.hash_pictures(project.store)
        with project.store.reading():
            is_changing = verdicts.stale(project.store, 1) or is_renaming(project.store)
            if not is_changing and settings == project.settings:
                yield
                return


def wait_for_rename(project: Workspace) -> None:
    """Wait until a label or a rater that is being renamed has the new name on every image."""
    if is_renaming(project.store):
        with one_at_a_time(project):
            pass
