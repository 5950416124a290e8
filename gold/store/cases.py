"""The store keeps each image's case and its raters. A case is read without its excluded raters."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from typing import Literal, NamedTuple

from council.cases import Case
from council.errors import NotFoundError
from gold import records
from gold.store import Store


def encode(case: Case) -> bytes:
    """Encode a case as a line of native JSON Lines, in rater order and without defaults."""
    if (raters := tuple(case.raters)) != case.annotations:
        case = case.model_copy(update={"annotations": raters})
    return case.__pydantic_serializer__.to_json(case, exclude_defaults=True)


def without(case: Case, names: Collection[str]) -> Case:
    """Return the case with these raters' annotations left out."""
    if not names:
        return case
    kept = tuple(a for a in case.annotations if a.annotator not in names)
    return case.model_copy(update={"annotations": kept})


def reader(store: Store) -> Callable[[bytes], Case]:
    """Return a function that turns stored bodies into cases without their excluded raters."""
    names = set(excluded(store))
    return lambda body: without(Case.model_validate_json(body), names)


def body_of(store: Store, key: str) -> bytes | None:
    """Return a case's JSON as it is stored, with every rater, or None if there is no such image."""
    row = store.db.execute("SELECT body FROM cases WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def find(store: Store, key: str, *, with_excluded: bool = False) -> Case | None:
    row = store.db.execute(
        "SELECT body, (SELECT value FROM meta WHERE name = 'excluded') FROM cases WHERE key = ?",
        (key,),
    ).fetchone()
    if row is None:
        return None
    case = Case.model_validate_json(row[0])
    return without(case, json.loads(row[1])) if row[1] and not with_excluded else case


def get(store: Store, key: str, *, with_excluded: bool = False) -> Case:
    if (case := find(store, key, with_excluded=with_excluded)) is not None:
        return case
    like = store.db.execute("SELECT key FROM cases WHERE instr(key, ?) LIMIT 3", (key,)).fetchall()
    hint = f". Did you mean {' or '.join(repr(row[0]) for row in like)}?" if like else ""
    raise NotFoundError(f"no image has the key {key!r}{hint}")


def every(store: Store, *, with_excluded: bool = False) -> Iterator[Case]:
    """Yield all cases in key order."""
    read = Case.model_validate_json if with_excluded else reader(store)
    for (body,) in store.db.execute("SELECT body FROM cases ORDER BY key"):
        yield read(body)


def rated_by(store: Store, names: Collection[str]) -> Iterator[Case]:
    """Yield the cases that hold the work of any of these raters, with all their raters."""
    mentions = ['"annotator":' + json.dumps(name, ensure_ascii=False) for name in names]
    for (body,) in store.db.execute(
        "SELECT body FROM cases WHERE EXISTS"
        " (SELECT 1 FROM json_each(?) WHERE instr(body, CAST(value AS BLOB)))",
        (json.dumps(mentions),),
    ):
        case = Case.model_validate_json(body)
        if any(annotation.annotator in names for annotation in case.annotations):
            yield case


def put(store: Store, case: Case) -> Literal["new", "changed", "unchanged"]:
    """Store a case with all its raters, inside `store.writing()`."""
    before, body = body_of(store, case.key), encode(case)
    if before == body:
        return "unchanged"
    store.db.execute(
        "INSERT INTO cases VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
        (case.key, body),
    )
    unsettle(store, [case.key])
    return "changed" if before else "new"


def wanted(keys: Sized) -> str:
    """Return a `WITH` clause for the table `wanted (key)`, with one parameter for each key.

    `json_each` would be shorter, but it cuts a key off at a NUL character.
    """
    rows = f"VALUES {', '.join(['(?)'] * len(keys))}" if len(keys) else "SELECT 1 WHERE 0"
    return f"WITH wanted (key) AS ({rows})"


def unsettle(store: Store, keys: Iterable[str]) -> None:
    """Mark these images' verdicts as out of date, so that they are derived again."""
    store.db.executemany("INSERT OR IGNORE INTO stale VALUES (?)", zip(keys))


def assign_splits(store: Store, splits: Mapping[str, str]) -> None:
    """Put images in splits, by key, where imports will leave them. Call inside `store.writing()`.

    No rule reads a split, so the stored records are corrected and nothing is settled again.
    """
    db = store.db
    for key, split in splits.items():
        case = get(store, key, with_excluded=True).model_copy(update={"split": split})
        db.execute("UPDATE cases SET body = ? WHERE key = ?", (encode(case), key))
        if row := db.execute("SELECT body FROM records WHERE key = ?", (key,)).fetchone():
            record = records.with_field(row[0], "split", split)
            db.execute("UPDATE records SET body = ? WHERE key = ?", (record, key))
    store.db.executemany("INSERT OR IGNORE INTO assigned_splits VALUES (?)", zip(splits))


def stated_split(store: Store, key: str) -> str | None:
    """Return an image's split, if a file gave it one and `assign_splits` has not."""
    query = "SELECT key FROM stated_splits WHERE key = ? AND key NOT IN assigned_splits"
    return get(store, key).split if store.db.execute(query, (key,)).fetchone() else None


def assigned_splits(store: Store) -> set[str]:
    """Return the keys of the images that `assign_splits` has put in a split."""
    return {key for (key,) in store.db.execute("SELECT key FROM assigned_splits")}


def raters(store: Store) -> list[str]:
    """List every annotator's name, excluded or not, in the order of their pseudonyms."""
    return [name for (name,) in store.db.execute("SELECT name FROM raters ORDER BY number")]


def add_raters(store: Store, names: Iterable[str]) -> None:
    """Give each new annotator the next number, which is theirs for good."""
    store.db.executemany("INSERT OR IGNORE INTO raters (name) VALUES (?)", zip(sorted(names)))


def excluded(store: Store) -> list[str]:
    """Return the sorted names of the raters whose work is left out."""
    names: list[str] = json.loads(store.get("excluded") or "[]")
    return names


def set_excluded(store: Store, names: Iterable[str]) -> None:
    store.set("excluded", json.dumps(ordered) if (ordered := sorted(names)) else "")


class RaterRename(NamedTuple):
    """This rename of a rater is recorded, but some cases have yet to follow it."""

    old: str
    new: str
    old_pseudonym: str
    """This pseudonym holds for the cases that still have the old name."""
    keeps_gold: bool
    """This is true if the new name took over that pseudonym, so no image is settled again."""
    excluded: list[str]
    """These raters are excluded afterwards. Until then, an excluded old name stays so."""


def unfinished_rename(store: Store) -> RaterRename | None:
    stored = store.get("unfinished rater rename")
    return RaterRename(*json.loads(stored)) if stored else None


def set_unfinished_rename(store: Store, rename: RaterRename | None) -> None:
    store.set("unfinished rater rename", json.dumps(rename) if rename else "")


class Pseudonyms(dict[str, str]):
    """This maps annotators' names to `rater-1`, `rater-2` and so on, looking each up when needed."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def __missing__(self, name: str) -> str:
        row = self.store.db.execute("SELECT number FROM raters WHERE name = ?", (name,)).fetchone()
        if row is None and (rename := unfinished_rename(self.store)) and rename.old == name:
            return rename.old_pseudonym
        return self.setdefault(name, f"rater-{row[0]}")


def names_and_sizes(store: Store) -> Iterator[tuple[str, str | None, int | None, int | None]]:
    """Yield every image's key, file name, width and height."""
    return store.db.execute(
        "SELECT key, json_extract(text, '$.image'), json_extract(text, '$.width'),"
        " json_extract(text, '$.height') FROM (SELECT key, CAST(body AS TEXT) AS text FROM cases)"
    )


def forget_all(store: Store) -> None:
    """Forget every image, and keep the ballots. Call inside `store.writing()`."""
    for table in (
        "cases",
        "pictures",
        "verdicts",
        "stale",
        "questions",
        "decisions",
        "suggestion_facts",
        "spot_checks",
    ):
        store.db.execute(f"DELETE FROM {table}")
