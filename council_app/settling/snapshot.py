"""Reading the gold while others may be changing it."""

from collections.abc import Iterator
from contextlib import contextmanager

from council_app.settling import refresh
from council_app.workspace import Workspace
from gold.store import outgoing, verdicts


@contextmanager
def settled_snapshot(project: Workspace, *, hashed: bool = False) -> Iterator[None]:
    """One view of the store in which no verdict is out of date. It keeps nobody from writing.

    With `hashed`, every gold image's picture has its hash.
    """
    while True:
        settings = project.settings
        refresh(project, pixels=True)
        if hashed:
            outgoing.hash_pictures(project.store)
        with project.store.reading():
            if not verdicts.stale(project.store, 1) and settings == project.settings:
                yield
                return
