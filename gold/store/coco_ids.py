"""COCO and YOLO know images and labels by numbers, which the store keeps.

A number, once given, stays for the life of the project. So a detector's results mean the same
whichever export it was run on. Gold imported from COCO keeps that file's IDs.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from gold.store import Store, history, labels

Kind = Literal["image", "category"]


def coco_numbers(store: Store, kind: Kind, names: Iterable[str]) -> dict[str, int]:
    """Return the ID of each key or label in an export. New ones get the next numbers, in order."""
    names = list(names)
    numbers, _ = _given(store, kind)
    if not numbers.keys() >= set(names):
        with store.writing() as db:
            numbers, last = _given(store, kind)
            unnumbered = (name for name in names if name not in numbers)
            new = {name: n for n, name in enumerate(unnumbered, last + 1)}
            rows = [(kind, str(number), name) for name, number in new.items()]
            db.executemany("INSERT INTO coco_ids VALUES (?, ?, ?)", rows)
            numbers |= new
    return {name: numbers[name] for name in names}


def _given(store: Store, kind: Kind) -> tuple[dict[str, int], int]:
    """Return the numbers that an export can use, by name, and the highest number that is taken."""
    numbers: dict[str, int] = {}
    last = 0
    for id_, owners in coco_names(store, kind).items():
        if id_.isascii() and id_.isdigit() and str(number := int(id_)) == id_:
            last = max(last, number)
            # Some readers take category 0 for "no label".
            if len(owners) == 1 and (number or kind == "image"):
                numbers[owners[0]] = min(number, numbers.get(owners[0], number))
    # A renamed label keeps its number. In a merge, the label that remains keeps its own.
    for change in history.entries(store) if kind == "category" else ():
        if change.action == "rename" and change.labels[0] in numbers:
            numbers.setdefault(change.labels[1], numbers[change.labels[0]])
    return numbers, last


def coco_names(store: Store, kind: Kind) -> dict[str, list[str]]:
    """Map each ID, as text, to what it stands for.

    Only two gold files can give it several names.
    """
    owners: dict[str, dict[str, str]] = defaultdict(dict)
    renames = labels.renames(store) if kind == "category" else {}
    for id_, name in store.db.execute("SELECT id, name FROM coco_ids WHERE kind = ?", (kind,)):
        owners[id_].setdefault(renames.get(name, name), name)
    return {id_: list(names.values()) for id_, names in owners.items()}


def adopt(store: Store, kind: Kind, ids_and_names: Iterable[tuple[str, str]]) -> None:
    """Remember a gold file's IDs, inside `store.writing()`."""
    rows = [(kind, id_, name) for id_, name in ids_and_names]
    store.db.executemany("INSERT OR IGNORE INTO coco_ids VALUES (?, ?, ?)", rows)


def yolo_classes(
    store: Store, including: Iterable[str] = (), renames: Mapping[str, str] | None = None
) -> list[str]:
    """List every label in the order in which the project came to know it, from class 0.

    Those of `including` that are new get the next numbers. `renames` are a release's own.
    """
    names = labels.renames(store) if renames is None else renames
    known = dict.fromkeys(names.get(label, label) for label in labels.stored(store))
    if new := dict.fromkeys(label for label in including if label not in known):
        with store.writing():
            labels.add(store, new)
    return [*known, *new]


def keep_raters_ids(store: Store, kind: Kind, ids_and_names: Iterable[tuple[str, str]]) -> None:
    """Remember the IDs of a rater's COCO file, inside `store.writing()`. No export takes them over."""
    rows = [(f"rater's {kind}", id_, name) for id_, name in ids_and_names]
    store.db.executemany("INSERT OR IGNORE INTO coco_ids VALUES (?, ?, ?)", rows)


def raters_ids(store: Store, kind: Kind) -> dict[str, list[str]]:
    """Map each ID in raters' COCO files to its names, which are several where the files differ."""
    owners: dict[str, list[str]] = {}
    query = "SELECT id, name FROM coco_ids WHERE kind = ?"
    for id_, name in store.db.execute(query, (f"rater's {kind}",)):
        owners.setdefault(id_, []).append(name)
    return owners
