"""Entries from different files and earlier imports are joined where they name one image."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from gold.formats import names
from gold.formats.finder import ambiguous, is_file
from gold.formats.readers.base import ImageEntry, ReadContext
from gold.images import look_alike
from gold.store import cases
from gold.store.staging import Staging


@dataclass(slots=True)
class JoinedImage:
    name: str
    """This is the fullest known spelling of the image's name."""
    key: str | None = None
    """The key is None for an image that is new to the project."""
    picture: str | None = None
    entries: list[tuple[int, ImageEntry]] = field(default_factory=list)
    """Each entry comes with the index of its PATH."""
    other_names: list[str] = field(default_factory=list)
    """Copies of the image's picture go by these names."""
    copies: list[str] = field(default_factory=list)
    """Those copies are at these paths."""


WouldOverwrite = Callable[[str, int, ImageEntry], bool]
"""Such a function says whether an entry would replace other files' work on a stored image.

It takes the stored key, the index of the entry's PATH, and the entry.
"""


def join(
    staging: Staging, contexts: Sequence[ReadContext], would_overwrite: WouldOverwrite
) -> Iterator[JoinedImage]:
    by_stem: dict[str, list[tuple[int, ImageEntry]]] = defaultdict(list)
    for number, context in enumerate(contexts):
        for entry in context.entries:
            by_stem[names.stem(entry.name)].append((number, entry))
    is_first = staging.is_empty()
    for stem, entries in by_stem.items():
        known = [] if is_first else _known(staging, stem, {entry.name for _, entry in entries})
        if not known and len(entries) == 1:
            yield JoinedImage(entries[0][1].name, None, entries[0][1].picture, entries)
        else:
            yield from _join_one_stem(staging, contexts, known, entries, would_overwrite)


def _join_one_stem(
    staging: Staging,
    contexts: Sequence[ReadContext],
    known: list[JoinedImage],
    entries: list[tuple[int, ImageEntry]],
    would_overwrite: WouldOverwrite,
) -> Iterator[JoinedImage]:
    """Assign entries that share a file name to the `known` images with it, or to new ones."""
    old = {spelling for image in known for spelling in (image.key, image.name)}
    # Stored and longer names are matched first, so that the order of the PATHs does not matter.
    entries.sort(key=lambda e: (e[1].name not in old, -e[1].name.count("/"), -len(e[1].name)))
    for number, entry in entries:
        apart = _same_name_in_other_splits(staging, known, number, entry, would_overwrite)
        if entry.name in apart:
            entry.name = f"{entry.fields['split']}/{entry.name}"
        candidates = [image for image in known if image.key not in apart]
        if (image := _match(candidates, number, entry)) is None:
            if known:
                cause = "images kept apart, though another has the same file name"
                contexts[number].ledger.note(cause, f"{entry.name} and {known[0].name}")
            known.append(image := JoinedImage(entry.name))
        image.entries.append((number, entry))
        if entry.picture and not (image.picture and is_file(image.picture)):
            image.picture = entry.picture
    for image in known:
        if image.entries:
            image.entries.sort(key=lambda e: e[0])
            image.name = names.fullest([image.name, *(e.name for _, e in image.entries)])
            yield image


def _known(staging: Staging, stem: str, spellings: set[str]) -> list[JoinedImage]:
    name_by_key = staging.named(stem)
    name_by_key |= {name: name for name in spellings - name_by_key.keys() if staging.has(name)}
    return [JoinedImage(name, key, staging.picture_of(key)) for key, name in name_by_key.items()]


def _same_name_in_other_splits(
    staging: Staging,
    known: list[JoinedImage],
    number: int,
    entry: ImageEntry,
    would_overwrite: WouldOverwrite,
) -> set[str]:
    """Return the keys of stored images that have the entry's file name, but are in another split."""
    if "split" not in entry.fields:
        return set()
    splits = {
        image.key: cases.stated_split(staging.store, image.key) for image in known if image.key
    }
    has_its_own, keys = entry.fields["split"] in splits.values(), set()
    for image in known:
        if not image.key or splits[image.key] in (None, entry.fields["split"]):
            continue
        if entry.picture and image.picture and is_file(image.picture):
            is_other = image.picture != entry.picture and not look_alike(
                image.picture, entry.picture
            )
        else:
            is_other = has_its_own or would_overwrite(image.key, number, entry)
        if is_other:
            keys.add(image.key)
    return keys


def _match(known: list[JoinedImage], number: int, entry: ImageEntry) -> JoinedImage | None:
    """Return the known image that the entry names, if any.

    Two names in one PATH are two images, unless they lead to one picture on disk.
    """
    name, free = entry.name, []
    for image in known:
        own = [e.name for n, e in image.entries if n == number]
        if name == image.key or name in own:
            return image
        if image.name not in own and image.key not in own and not _are_namesakes(image, entry):
            free.append(image)
    matches = [image for image in known if entry.picture and image.picture == entry.picture]
    if len(matches) != 1:
        closest = names.closest(name, {image.name for image in free})
        matches = [image for image in free if image.name in closest]
    _refuse_ambiguous(matches, number, entry)
    return matches[0] if matches else None


def _refuse_ambiguous(matches: list[JoinedImage], number: int, entry: ImageEntry) -> None:
    """Stop if the entry could name two images, or if its PATH has another name for the one."""
    name = entry.name
    if len(matches) > 1:
        raise ambiguous(name, sorted(image.key or image.name for image in matches), *entry.at)
    for image in matches:
        for n, other in image.entries:
            same_file = entry.picture and entry.picture == other.picture
            if n == number and not (same_file and names.closest(name, [other.name])):
                raise ambiguous(image.picture or image.name, sorted([other.name, name]), *entry.at)


def _are_namesakes(image: JoinedImage, entry: ImageEntry) -> bool:
    """Say whether one of the two names gained a folder to keep it apart from the other."""
    if entry.is_namesake and image.name.count("/") < entry.name.count("/"):
        return True
    others = (other for _, other in image.entries if other.is_namesake)
    return any(entry.name.count("/") < other.name.count("/") for other in others)


def name_and_find(context: ReadContext) -> None:
    """Find each entry's picture, and give the entry a name that holds on any machine."""
    local, renamed = [], defaultdict(list)
    for entry in context.entries:
        entry.name = names.from_reference(entry.name)
        if not entry.name.strip("/."):
            raise entry.at.error("the image has no name")
        entry.picture = entry.picture or context.find(entry.name, entry.at)
        if entry.picture and not names.is_picture(entry.name) and context.file_per_image:
            entry.name += entry.picture[len(names.split(entry.picture)[0]) :]
        if names.is_local(entry.name):
            local.append(entry)
        elif not entry.picture and (original := names.before_renaming(entry.name)) != entry.name:
            renamed[names.stem(original)].append((entry, original))
    for (entry, original), *others in renamed.values():
        if not others and (picture := context.find_upload(original, entry.at)):
            entry.name, entry.picture = original, picture
    paths = [names.without_home(entry.name) for entry in local]
    parts = [[part for part in path.split("/") if part not in ("", ".", "..")] for path in paths]
    paths = ["/".join(path).replace(":/", "/") for path in parts]
    shared = names.shared_folder(paths)
    for entry, path in zip(local, paths, strict=True):
        # Only as much of the path is kept as tells this file's images apart.
        entry.name = path.removeprefix(shared)


def keep_splits_apart(contexts: Sequence[ReadContext], *, as_gold: bool) -> None:
    """Prefix the split to a name that is in two splits, if each has its own gold or picture."""
    if len(contexts) < 2:
        return
    by_name = defaultdict(list)
    for context in contexts:
        for entry in context.entries:
            if "split" in entry.fields:
                by_name[entry.name].append(entry)
    for name, (first, *others) in by_name.items():
        others = [entry for entry in others if entry.fields["split"] != first.fields["split"]]
        pictures = [(first.picture, e.picture) for e in others]
        if (others and as_gold) or any(a and b and not look_alike(a, b) for a, b in pictures):
            for entry in by_name[name]:
                entry.name = f"{entry.fields['split']}/{name}"


def without_a_file(context: ReadContext, contexts: Sequence[ReadContext]) -> dict[str, str | None]:
    """Return the pictures, or else the other files' images, for which a folder has no file."""
    paths = {entry.picture for entry in context.entries}
    own = defaultdict(list)
    for entry in context.entries:
        own[names.stem(entry.name)].append(entry.name)
    around: dict[str, str | None] = {}
    for finder in context.finders:
        if finder.search and not around:
            around = {n: path for group in finder.by_stem.values() for n, path in group.items()}
    around = around or {e.name: e.picture for other in contexts for e in other.entries}
    return {
        name: path
        for name, path in around.items()
        if not (path and path in paths) and not names.closest(name, own.get(names.stem(name), ()))
    }
