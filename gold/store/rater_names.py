"""The store remembers the raters who were renamed or merged.

A stored case has its raters under their present names, with one annotation each. Where that differs
from what the files said, the case as it was imported is kept too. Imports work on that one, and so
a rename holds for them, and can be undone.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from council.cases import Annotation, Case, in_source_order
from council.record.sources import names_nobody
from gold.store import Store, cases

Turn = tuple[int, int]
"""A turn says when an annotation came: the number of its import, and its place in that import."""


class Rewritten(NamedTuple):
    """This is one case as it is stored, as it was imported, and as it is under other names."""

    stored: Case
    imported: Case
    case: Case

    @property
    def is_changed(self) -> bool:
        before, after = ({a.annotator for a in c.annotations} for c in (self.stored, self.case))
        return before != after


def renames(store: Store) -> dict[str, str]:
    """Return the name that each former name was changed to, which may have been changed in turn."""
    renamed: dict[str, str] = json.loads(store.get("rater renames") or "{}")
    return renamed


def set_renames(store: Store, renamed: Mapping[str, str]) -> None:
    store.set("rater renames", json.dumps(renamed))


def present_names(renamed: Mapping[str, str]) -> dict[str, str]:
    """Follow each former name through all its renames."""
    present = {}
    for former, name in renamed.items():
        while name in renamed:
            name = renamed[name]
        present[former] = name
    return present


def current(store: Store) -> list[str]:
    """List every rater once, under their present name."""
    former = renames(store)
    return [name for name in cases.raters(store) if name not in former]


def with_former(store: Store, names: Iterable[str]) -> set[str]:
    """Return every name, present or former, of the people who have or had these names."""
    present = present_names(renames(store))
    people = {present.get(name, name) for name in names}
    return people | {former for former, name in present.items() if name in people}


def as_imported(store: Store, case: Case) -> Case:
    """Return a stored case with its annotations as the files gave them."""
    query = "SELECT body FROM cases_as_imported WHERE key = ?"
    if (row := store.db.execute(query, (case.key,)).fetchone()) is None:
        return case
    return case.model_copy(update={"annotations": Case.model_validate_json(row[0]).annotations})


def superseded(store: Store, key: str) -> list[Annotation]:
    """Return the annotations of an image that do not count, since the same person's later one does."""
    query = "SELECT body FROM cases_as_imported WHERE key = ?"
    if (row := store.db.execute(query, (key,)).fetchone()) is None:
        return []
    case = Case.model_validate_json(row[0])
    kept = _latest(case, present_names(renames(store)), turns(store, key))
    return [annotation for annotation in case.annotations if annotation not in kept]


def turns(store: Store, key: str) -> dict[str, Turn]:
    """Return when each of an image's annotations came, by the name under which it was imported."""
    query = "SELECT annotator, import_number, turn FROM origins WHERE key = ?"
    return {name: (number, turn) for name, number, turn in store.db.execute(query, (key,))}


def is_touched(case: Case, present: Mapping[str, str]) -> bool:
    """Say whether a case, as imported, has an annotation under a former name."""
    return bool(present) and any(a.annotator in present for a in case.annotations)


def renamed(case: Case, present: Mapping[str, str], turn_of: Mapping[str, Turn]) -> Case:
    """Give an imported case's raters their present names, and keep each one's latest annotation."""
    kept = _latest(case, present, turn_of)
    # A worker's number that served as an ID would no longer be known for a name, and be published.
    shows_a_name = any(a.annotator == a.id in present and names_nobody(a.id, None) for a in kept)
    if shows_a_name or in_source_order(kept) != kept:
        kept = [replace(annotation, id=str(n)) for n, annotation in enumerate(kept, 1)]
    annotations = tuple(
        replace(
            annotation,
            annotator=annotation.annotator
            and present.get(annotation.annotator, annotation.annotator),
        )
        for annotation in kept
    )
    return case.model_copy(update={"annotations": annotations})


def _latest(
    case: Case, present: Mapping[str, str], turn_of: Mapping[str, Turn]
) -> list[Annotation]:
    """Return each person's latest annotation, in the raters' order."""
    latest: dict[object, str] = {}
    for annotation in sorted(case.raters, key=lambda a: turn_of.get(a.annotator or "", (0, 0))):
        latest[
            present.get(annotation.annotator, annotation.annotator)
            if annotation.annotator
            else (annotation.id,)
        ] = annotation.id
    ids = set(latest.values())
    return [annotation for annotation in case.raters if annotation.id in ids]


def keep_as_imported(store: Store, bodies: Iterable[tuple[str, bytes]]) -> None:
    """Keep cases as imported, by key. Until they are renamed these are mere copies, and do no harm."""
    insert = "INSERT OR IGNORE INTO cases_as_imported VALUES (?, ?)"
    store.write_in_batches(bodies, lambda batch: store.db.executemany(insert, batch))


def cases_under(store: Store, old: str, present: Mapping[str, str]) -> Iterator[Rewritten]:
    """Work out each case that has this rater's work under the `present` names."""
    for stored in cases.rated_by(store, [old]):
        case = imported = as_imported(store, stored)
        if is_touched(imported, present):
            case = renamed(imported, present, turns(store, stored.key))
        yield Rewritten(stored, imported, case)


def begin_rename(store: Store, rename: cases.RaterRename, renamed: Mapping[str, str]) -> None:
    """Record a rename, inside `store.writing()`. `finish_rename` then rewrites the cases."""
    set_renames(store, renamed)
    cases.set_excluded(store, {*cases.excluded(store), *rename.excluded})
    cases.set_unfinished_rename(store, rename)


def finish_rename(store: Store, bodies: list[tuple[str, bytes]] | None = None) -> None:
    """Rewrite the cases of a renamed rater, a batch at a time. The caller holds the change lock.

    `bodies` are the new cases by key. After a crash, those that are left are worked out again.
    """
    if (rename := cases.unfinished_rename(store)) is None:
        return
    if bodies is None:
        left = cases_under(store, rename.old, present_names(renames(store)))
        bodies = [(one.case.key, cases.encode(one.case)) for one in left if one.is_changed]

    def write(batch: list[tuple[str, bytes]]) -> None:
        store.db.executemany("UPDATE cases SET body = ?2 WHERE key = ?1", batch)
        if not rename.keeps_gold:
            cases.unsettle(store, [key for key, _ in batch])

    store.write_in_batches(bodies, write)
    with store.writing():
        cases.set_excluded(store, rename.excluded)
        cases.set_unfinished_rename(store, None)


def hand_over_pseudonym(store: Store, old: str, new: str) -> None:
    """Give a rater's number, and so their pseudonym, to a name that has none."""
    store.db.execute("UPDATE raters SET name = ? WHERE name = ?", (new, old))


def work_of_import(store: Store, number: int) -> dict[str, set[str]]:
    """Map each image to the present names of the raters whose latest work on it is this import's."""
    present, work = present_names(renames(store)), dict[str, set[str]]()
    query = "SELECT key, annotator, turn FROM origins WHERE import_number = ? AND annotator != ''"
    for key, name, turn in store.db.execute(query, (number,)).fetchall():
        person = present.get(name, name)
        theirs = turns(store, key).items() if present else ()
        if not any(present.get(n, n) == person and came > (number, turn) for n, came in theirs):
            work.setdefault(key, set()).add(person)
    return work
