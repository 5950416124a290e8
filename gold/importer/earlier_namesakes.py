"""Images that share a name but come in different files or imports are kept apart.

`gold.formats.namesakes` does the same within one PATH.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from council.cases import Box
from gold.formats import names, namesakes
from gold.formats.readers.base import ImageEntry, ReadContext
from gold.formats.shapes import Shape
from gold.store import Store, cases, pictures, sources

FORMATS_WITH_IDS = {"zooniverse", "labelbox", "via", "csv"}
"""Other formats give only a host, which may differ between two raters of one picture."""

_Entries = list[tuple[ReadContext, ImageEntry]]


def keep_apart(store: Store, contexts: Sequence[ReadContext]) -> None:
    """Give each entry the key that its ID had before, or a folder if its name is another ID's."""
    by_name: dict[tuple[str, str], _Entries] = defaultdict(list)
    for context in contexts:
        if context.format in FORMATS_WITH_IDS and not context.settings.one_name_one_image:
            for entry in context.entries:
                if entry.origin:
                    name = names.from_reference(entry.name)
                    entry.name_in_tool = (
                        name.removeprefix(f"{entry.origin}/") if entry.is_namesake else name
                    )
                    by_name[context.format, entry.name_in_tool].append((context, entry))
    has_images = sources.has_images(store)
    for (format_, name), entries in by_name.items():
        keys = sources.keys_by_tool_id(store, format_, name) if has_images else {}
        if len(keys.keys() | {entry.origin for _, entry in entries}) > 1:
            _separate(store, name, entries, keys or _unrecorded(store, name, entries))


def _unrecorded(store: Store, name: str, entries: _Entries) -> dict[str, str]:
    """Find the ID of an image that an earlier release imported under this name, by its boxes.

    Without that, the image would stay in the gold beside the one that is now named after its ID.
    """
    if (case := cases.find(store, name, with_excluded=True)) is None:
        return {}
    stored = [(one.annotator, _corners(one.boxes)) for one in case.annotations]
    stored += [(None, _corners(case.gold.boxes))] if case.gold else []
    repeats = Counter(
        entry.origin
        for _, entry in entries
        for work in entry.works
        for annotator, corners in stored
        if work.annotator in (None, annotator) and _corners(work.shapes) == corners
    )
    return {origin: name for origin, _ in repeats.most_common(1)}


def _corners(boxes: Iterable[Box | Shape]) -> list[tuple[int, int]]:
    """Return the top left corners in whole pixels, as they are once clipped to the image."""
    return sorted((round(max(box.xyxy[0], 0)), round(max(box.xyxy[1], 0))) for box in boxes)


def _separate(store: Store, name: str, entries: _Entries, keys: dict[str, str]) -> None:
    """Rename the entries of one name. `keys` has the project's images of that name, by ID."""
    shown_by = {str(pictures.path_of(store, key)): origin for origin, key in keys.items()}
    for context, entry in entries:
        was_apart, with_folder = entry.name != name and entry.is_namesake, f"{entry.origin}/{name}"
        entry.picture = context.find(with_folder, entry.at)
        entry.name = keys.get(entry.origin, with_folder)
        entry.is_namesake |= entry.name == with_folder
        if entry.origin in keys:
            continue
        other = shown_by.setdefault(entry.picture, entry.origin) if entry.picture else entry.origin
        if other != entry.origin:
            raise entry.at.error(
                f"{name!r} is also the name of another image, from another file, and one picture "
                f"on disk has that name. If it was uploaded twice, {namesakes.SAY_ONE_IMAGE}. If "
                f"there are two, save this one as {with_folder}"
            )
        if not was_apart:
            context.ledger.note(namesakes.KEPT_APART, f"{entry.at} ({entry.name})")
