"""Images are joined when one picture has two names, as after a rename by a tool or a copy."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from council.cases import Case
from gold import images
from gold.files import digest_of
from gold.formats import names
from gold.importer.annotation_match import owners
from gold.importer.intake import Intake
from gold.importer.join_by_name import JoinedImage
from gold.store import cases
from gold.store.pictures import GONE, stamp_of
from gold.store.staging import Staging


def join_copies(
    intake: Intake, joined: list[JoinedImage], owners_of: Callable[[JoinedImage], set[str]]
) -> list[JoinedImage]:
    """Join the images that are new to the project with any other that is the same picture."""
    paths = {number for image in joined for number, _ in image.entries}
    if all(image.key for image in joined) or (len(paths) < 2 and intake.staging.is_empty()):
        return joined
    everything = _with_known_images(intake.staging, joined)
    for grouping in (_by_original_name, _by_bytes):
        for first, *others in grouping([i for i in everything if i.key or i.entries]):
            if others and not others[0].key:
                _join(intake, first, others, owners_of, same_bytes=grouping is _by_bytes)
    return [image for image in everything if image.entries]


def _with_known_images(staging: Staging, joined: list[JoinedImage]) -> list[JoinedImage]:
    """List every image that the project has, and after them the new ones."""
    by_key = {image.key: image for image in joined if image.key}
    for key, name in staging.names():
        by_key.setdefault(key, JoinedImage(name, key))
    for key, path in dict(staging.pictures()).items():
        if key in by_key:
            by_key[key].picture = by_key[key].picture or path
    return [*by_key.values(), *(image for image in joined if not image.key)]


def _by_original_name(candidates: Sequence[JoinedImage]) -> list[list[JoinedImage]]:
    groups = defaultdict(list)
    originals = [names.before_renaming(image.name) for image in candidates]
    for image, original in zip(candidates, originals, strict=True):
        groups[names.stem(original)].append((image, original != image.name))
    return [[image for image, _ in group] for group in groups.values() if any(r for _, r in group)]


def _by_bytes(candidates: Sequence[JoinedImage]) -> list[list[JoinedImage]]:
    """Group the images whose files are identical. Sizes and ends are compared first, to read less."""
    groups = [[image for image in candidates if image.picture]]
    for trait in (_size, _end, _digest):
        split: list[list[JoinedImage]] = []
        for group in groups:
            alike = defaultdict(list)
            for image in group:
                alike[trait(str(image.picture))].append(image)
            alike.pop(GONE, None)
            # New images come last, and only a group with a new image has anything to join.
            split += [same for same in alike.values() if len(same) > 1 and not same[-1].key]
        groups = split
    return groups


def _size(path: str) -> str:
    return stamp_of(path).partition(" ")[0]


def _end(path: str) -> str:
    with Path(path).open("rb", buffering=0) as file:
        file.seek(max(file.seek(0, 2) - 64, 0))
        return file.read().hex()


def _digest(path: str) -> str:
    return digest_of(Path(path))


def _join(
    intake: Intake,
    first: JoinedImage,
    others: list[JoinedImage],
    owners_of: Callable[[JoinedImage], set[str]],
    *,
    same_bytes: bool,
) -> None:
    """Move the entries of `others` to `first`, where they show the same picture.

    Two names in one PATH, frames of a video, and two pictures by one person are not joined.
    """
    old = cases.find(intake.store, first.key, with_excluded=True) if first.key else None
    if _must_stay_apart([first, *others], old):
        return
    people = owners_of(first) | set(owners(old) if old else ())
    sizes = {entry.size for _, entry in first.entries} | {old and (old.width, old.height)}
    for image in others:
        example, theirs = f"{image.name} and {first.name}", owners_of(image)
        if first.picture and image.picture and stamp_of(first.picture) != GONE:
            is_same = (first.picture == image.picture and not same_bytes) or (
                not people & theirs and images.look_alike(first.picture, image.picture)
            )
        else:
            stated = sizes | {entry.size for _, entry in image.entries}
            is_same = len(stated - {None, (None, None)}) < 2
        if not is_same:
            intake.ledger.note("images kept apart, though they may be one picture", example)
            continue
        intake.ledger.note("images joined: one picture under two names", example)
        people |= theirs
        _absorb(first, image, same_bytes=same_bytes)


def _must_stay_apart(group: Sequence[JoinedImage], old: Case | None) -> bool:
    """Say whether one PATH has two of these images, or any of them is a video's frame."""
    paths = [number for image in group for number in {n for n, _ in image.entries}]
    is_video = any("frame" in entry.fields for image in group for _, entry in image.entries)
    return len(set(paths)) < len(paths) or is_video or bool(old and old.frame is not None)


def _absorb(first: JoinedImage, copy: JoinedImage, *, same_bytes: bool) -> None:
    """Give `first` the copy's names and entries, and its picture if it has none."""
    first.other_names += [copy.name, *copy.other_names]
    first.copies += [entry.picture for _, entry in copy.entries if entry.picture]
    first.entries = sorted([*first.entries, *copy.entries], key=lambda numbered: numbered[0])
    copy.entries = []
    if not first.key and not same_bytes and not (first.picture or copy.picture):
        first.other_names.append(first.name)
        first.name = names.before_renaming(first.name)
    first.picture = first.picture or copy.picture
