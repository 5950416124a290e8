"""Commands edit council.toml through this module, which keeps its comments and layout."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import tomlkit

from council_app import settings
from council_app.workspace import Workspace
from gold.files import atomic_write


@contextmanager
def editing(project: Workspace) -> Iterator[tomlkit.TOMLDocument]:
    """Yield council.toml to edit, and replace the file afterwards if the result is valid."""
    path = project.settings_path.resolve()
    with project.store.writing():  # The store's lock keeps two edits from losing one.
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
        yield document
        with atomic_write(path) as partial:
            partial.write_text(tomlkit.dumps(document), encoding="utf-8")
            shutil.copymode(path, partial)
            settings.load(partial)
