"""Images that share a file name, such as `IMG_0001.JPG` from two cameras, are kept apart."""

import re
from collections import defaultdict
from hashlib import sha256
from pathlib import Path

from gold.formats import names
from gold.formats.readers.base import ImageEntry, ReadContext

SAY_ONE_IMAGE = "say one_name_one_image = true under [import] in council.toml"
KEPT_APART = "names that several images share, kept apart (see [import] one_name_one_image)"


def origin_of(reference: str) -> str:
    """Return a mark for the host or bucket in a URL, which an image's name leaves out."""
    host = re.search(r"://(?:[^/?#]*@)?([^/?#]+)", reference)
    return short_digest(host[1].lower()) if host else ""


def short_digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:8]


def keep_apart(context: ReadContext) -> None:
    """Put a folder before each name that would otherwise stand for several images."""
    if folder := _folder_for(context.source.path, context.settings.folders):
        for entry in context.entries:
            bare = _move(entry, folder)
            entry.picture = entry.picture or context.find(entry.name, entry.at)
            entry.picture = entry.picture or context.find(bare, entry.at)
    if context.settings.one_name_one_image:
        return
    by_name = defaultdict(list)
    for entry in context.entries:
        if entry.origin:
            by_name[entry.name].append(entry)
    for name, entries in by_name.items():
        if len({entry.origin for entry in entries}) > 1:
            _separate(context, name, entries)


def _folder_for(path: Path, folders: dict[str, str]) -> str | None:
    """Return the folder that the settings give to this PATH, or to the nearest folder above it."""
    parts = reversed(path.resolve().parts) if folders else ()
    spellings = (name for part in parts for name in (part, Path(part).stem, part.partition(".")[0]))
    return next((folders[name] for name in spellings if name in folders), None)


def _move(entry: ImageEntry, folder: str) -> str:
    """Put `folder` before the entry's name, and return the name as it was."""
    bare = names.from_reference(entry.name)
    entry.name, entry.is_namesake = f"{folder}/{bare}", True
    return bare


def _separate(context: ReadContext, name: str, entries: list[ImageEntry]) -> None:
    owners: dict[str, ImageEntry] = {}
    for entry in entries:
        _move(entry, entry.origin)
        entry.picture = context.find(entry.name, entry.at)
        first = owners.setdefault(entry.picture, entry) if entry.picture else entry
        if first.origin != entry.origin:
            raise entry.at.error(
                f"{name!r} is also the name of another image, at {first.at}, and one picture on "
                f"disk has that name. If it was uploaded twice, {SAY_ONE_IMAGE}. If there are "
                f"two, save them as {first.name} and {entry.name}"
            )
    context.ledger.note(KEPT_APART, f"{entries[-1].at} ({entries[0].name} and {entries[-1].name})")
