"""The store keeps the labels, with their definitions and their renames.

Evidence keeps the name that it was made under, its stored name. `renames` gives the present one.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import msgspec

from council import record
from council.methods import Method
from gold import records
from gold.store import Store


def stored(store: Store) -> dict[str, str | None]:
    """Map every stored name, in the order first met, to the definition that its file gave."""
    return dict(store.db.execute("SELECT name, definition FROM labels ORDER BY rowid"))


def renames(store: Store) -> dict[str, str]:
    """Map each former name to the present one. No present name is a former one."""
    renamed: dict[str, str] = json.loads(store.get("renames") or "{}")
    return renamed


def present(store: Store) -> dict[str, str | None]:
    """Map every present name, in the order first met, to its definition."""
    names, by_name = renames(store), dict[str, str | None]()
    for label, definition in stored(store).items():
        name = names.get(label, label)
        by_name[name] = by_name.get(name) or definition
    return by_name


Kept = dict[str, tuple[str, list[str]]]
"""This maps a stored name to the definition that judges saw before a merge.

With it goes what council.toml said of the label at that time.
"""


def kept_definitions(store: Store) -> Kept:
    kept: Kept = json.loads(store.get("kept definitions") or "{}")
    return kept


def written_for(label: str, own: Mapping[str, str], names: Mapping[str, str]) -> list[str]:
    """Return what council.toml says of a label, under any of its names."""
    return sorted(
        text for name, text in own.items() if names.get(name, name) == names.get(label, label)
    )


def definitions(
    store: Store, own: Mapping[str, str], names: Mapping[str, str], kept: Kept | None = None
) -> dict[str, str]:
    """Return the imported definitions, overridden by those of council.toml, which are `own`.

    `names` are the renames. A merge would void ballots by changing a label's definition, so the old
    one is kept until council.toml's is edited.
    """
    defined = {names.get(label, label) for label in own}
    imported = json.loads(store.get("definitions") or "{}")
    in_force = {
        name: text for name, text in imported.items() if names.get(name, name) not in defined
    }
    for label, (text, written) in (kept_definitions(store) if kept is None else kept).items():
        if written == written_for(label, own, names):
            in_force[label] = text
    return in_force | dict(own)


def set_renames(store: Store, names: Mapping[str, str], kept: Kept) -> None:
    store.set("renames", json.dumps(names, sort_keys=True))
    store.set("kept definitions", json.dumps(kept, sort_keys=True))


def add(store: Store, definitions: Mapping[str, str | None]) -> None:
    """Note the labels that an import met. One without a definition keeps any that it had."""
    before, new_names = stored(store), set(renames(store).values())
    store.db.executemany(
        "INSERT INTO labels VALUES (?, ?) ON CONFLICT DO UPDATE"
        " SET definition = coalesce(excluded.definition, definition)",
        [row for row in definitions.items() if row[0] in before or row[0] not in new_names],
    )
    after = stored(store)
    defined = {label: text for label, text in sorted(after.items()) if text}
    store.set("definitions", json.dumps(defined))
    if redefined := [label for label, text in before.items() if text != after[label]]:
        store.db.execute(f"INSERT OR IGNORE INTO stale {_USING}", (json.dumps(redefined),))


_UNFINISHED = "unfinished rename"
_USING = """
SELECT DISTINCT verdicts.key FROM verdicts, json_each(labels) AS label
WHERE label.value IN (SELECT value FROM json_each(?))
"""


def images_with(store: Store, names: Collection[str]) -> list[str]:
    """Return the keys of the settled images on which a rater or the gold uses one of these names."""
    return [key for (key,) in store.db.execute(_USING, (json.dumps(list(names)),))]


def voted_on(store: Store) -> set[str]:
    """Return the stored names that are used on images with ballots."""
    query = (
        "SELECT DISTINCT value FROM verdicts, json_each(labels)"
        " WHERE verdicts.key IN (SELECT key FROM ballots)"
        " OR fingerprint IN (SELECT fingerprint FROM ballots)"
    )
    return {label for (label,) in store.db.execute(query)}


def label_sets(store: Store) -> Iterator[tuple[list[str], int]]:
    """Yield each set of labels that some image has, with its number of unresolved images."""
    query = "SELECT labels, sum(method_id = ?) FROM verdicts GROUP BY labels"
    for labels, unresolved in store.db.execute(query, (Method.UNRESOLVED,)):
        yield json.loads(labels), unresolved


def labels_of_compared_images(store: Store) -> Iterator[tuple[str, list[str]]]:
    """Yield the key and labels of each image that has several raters and a picture's path."""
    query = "SELECT key, labels FROM verdicts JOIN pictures USING (key) WHERE raters > 1"
    for key, labels in store.db.execute(query):
        yield key, json.loads(labels)


class _Labelled(msgspec.Struct):
    label: str


class _GoldBoxes(msgspec.Struct):
    boxes: list[_Labelled]


def gold_labels(store: Store) -> Iterable[str]:
    """Yield the label of every gold box."""
    decode = msgspec.json.Decoder(_GoldBoxes).decode
    for (body,) in store.db.execute("SELECT body FROM records"):
        yield from [box.label for box in decode(body).boxes]


def labels_by_image(store: Store) -> Iterable[tuple[str, list[str]]]:
    """Yield each settled image's key, with the names that its evidence and its gold use."""
    rows = store.db.execute("SELECT key, labels FROM verdicts")
    return ((key, msgspec.json.decode(names)) for key, names in rows)


def unfinished_rename(store: Store) -> list[str]:
    """Return the old and the new name of a rename that some gold records have yet to follow."""
    names: list[str] = json.loads(store.get(_UNFINISHED) or "[]")
    return names


def finish_rename(store: Store) -> None:
    """Rewrite the gold records that have a renamed label. The caller holds the change lock."""
    if not (names := unfinished_rename(store)):
        return
    (old, new), db = names, store.db

    def rewrite(keys: list[str]) -> None:
        query = "SELECT key, body FROM records WHERE key IN (SELECT value FROM json_each(?))"
        for key, body in db.execute(query, (json.dumps(keys),)).fetchall():
            gold: Any = records.decode(body)
            if old in gold["labels"]:
                db.execute(
                    "UPDATE verdicts SET labels = json_insert(labels, '$[#]', ?1) WHERE key = ?2"
                    " AND ?1 NOT IN (SELECT value FROM json_each(labels))",
                    (new, key),
                )
            body = records.encode(record.renamed(gold, {old: new}))
            db.execute("UPDATE records SET body = ? WHERE key = ?", (body, key))

    spellings = {new, *(former for former, now in renames(store).items() if now == new)}
    store.write_in_batches(images_with(store, spellings), rewrite, 1000)
    store.set(_UNFINISHED, "")


def begin_rename(store: Store, old: str, new: str) -> None:
    """Rename a label in all questions, inside `store.writing()`. `finish_rename` does the rest."""
    db = store.db
    store.set(_UNFINISHED, json.dumps([old, new]))
    for table in ("questions", "spot_checks"):
        db.execute(f"UPDATE {table} SET label = ? WHERE label = ?", (new, old))
    db.execute(
        "INSERT INTO question_counts SELECT ?, lean, yes_or_no, stage, questions"
        " FROM question_counts WHERE label = ?"
        " ON CONFLICT DO UPDATE SET questions = questions + excluded.questions",
        (new, old),
    )
    db.execute("DELETE FROM question_counts WHERE label = ?", (old,))
