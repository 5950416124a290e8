"""The project's `archives/` folder keeps the pictures that came in an archive."""

import os
import re
from contextlib import suppress
from pathlib import Path

from council.errors import InputError
from gold.files import digest_of, scratch
from gold.formats.sources import Source, is_archive, member_digests, unpack, unpacked_source
from gold.store import Store, own_files

_UNPACKED = re.compile(rf"{own_files.ARCHIVES}[/\\][0-9a-f]{{16}}[/\\]")


def unpack_into_project(store: Store, archive: Path) -> Source:
    """Unpack an archive into a folder of the project that is named for the archive's bytes.

    A file that is there already stays as it is. The others are recorded as the project's own.
    """
    target = _folder_for(store, archive)
    with scratch(place_to_unpack(store)) as partial:
        digests = unpack(archive, partial)
        new = {name: sha for name, sha in digests.items() if not os.path.lexists(target / name)}
        own_files.record(store, {target / name: digest for name, digest in new.items()})
        if target.exists():
            for name in new:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / name).rename(target / name)
        elif new:
            target.parent.mkdir(exist_ok=True)
            partial.rename(target)
    return unpacked_source(archive, target)


def place_to_unpack(store: Store) -> Path:
    """Return `archives/`, which may be a link to a larger disk, or else the project's folder."""
    folder = store.path.parent / own_files.ARCHIVES
    return folder if folder.is_dir() else folder.parent


def _folder_for(store: Store, archive: Path) -> Path:
    return store.path.parent / own_files.ARCHIVES / digest_of(archive)[:16]


def record_earlier_files(store: Store) -> None:
    """Record, once, the files that a project made while it had an earlier format.

    A file is proved to be the project's by the archive that it came from, by its image having been
    imported from an archive, or by being an upload. Any other is taken to be the user's.
    """
    if not store.get(own_files.UNRECORDED):
        return
    digests = own_files.unrecorded_uploads(store)
    for picture, source in own_files.pictures_by_source(store):
        path = store.path.parent / picture
        if _UNPACKED.match(picture) and is_archive(Path(source)) and path.is_file():
            digests[path] = digest_of(path)
    for archive in filter(is_archive, own_files.imported_paths(store)):
        with suppress(InputError, OSError):  # It is gone, or is damaged now.
            if (folder := _folder_for(store, archive)).is_dir():
                digests |= {folder / name: sha for name, sha in member_digests(archive).items()}
    own_files.record(store, digests)
    store.set(own_files.UNRECORDED, "")
