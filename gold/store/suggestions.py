"""The suggestions that `finish` accepted, which are evidence, and the facts that the model reads."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from council.objects.suggestions import AcceptedSuggestion
from gold.store import Store, cases

_CHANGED = "facts changed"

Name = tuple[str, str]
"""A question is named by its image's key and its ID."""


class Accepted(NamedTuple):
    """This is an `AcceptedSuggestion` as it is stored."""

    among: str
    kept: str
    chance: float


class ImageFacts(NamedTuple):
    """This is a row of the table `suggestion_facts`."""

    key: str
    accepted: int
    promoted: int
    names: str
    tables: Sequence[bytes]


def accepted(store: Store, key: str) -> list[AcceptedSuggestion]:
    """Return what was accepted on an image, whether or not it still counts."""
    query = "SELECT question, among, kept, chance FROM accepted_suggestions WHERE key = ?"
    return [
        AcceptedSuggestion(question=question, among=among, kept=kept.split(), chance=chance)
        for question, among, kept, chance in store.db.execute(query + " ORDER BY question", (key,))
    ]


def any_accepted(store: Store) -> bool:
    return store.db.execute("SELECT 1 FROM accepted_suggestions").fetchone() is not None


def all_accepted(store: Store) -> dict[Name, Accepted]:
    rows = store.db.execute("SELECT * FROM accepted_suggestions")
    return {(key, question): Accepted(*rest) for key, question, *rest in rows}


def change_accepted(
    store: Store, before: Mapping[Name, Accepted], after: Mapping[Name, Accepted]
) -> bool:
    """Store `after` in place of `before`, inside `store.writing()`. Return whether they differ."""
    gone = [name for name in before if name not in after]
    new = [(*name, *row) for name, row in after.items() if before.get(name) != row]
    store.db.executemany("DELETE FROM accepted_suggestions WHERE (key, question) = (?, ?)", gone)
    store.db.executemany("REPLACE INTO accepted_suggestions VALUES (?, ?, ?, ?, ?)", new)
    cases.unsettle(store, sorted({key for key, _ in gone} | {row[0] for row in new}))
    return bool(gone or new)


def save_facts(store: Store, keys: Sequence[str], images: Sequence[ImageFacts]) -> None:
    """Replace the facts of these keys, inside `store.writing()`. Some images have none."""
    without = set(keys).difference([image.key for image in images])
    store.db.executemany("DELETE FROM suggestion_facts WHERE key = ?", zip(without))
    store.db.executemany(
        f"REPLACE INTO suggestion_facts VALUES ({', '.join('?' * 13)})",
        [(*image[:4], *image.tables) for image in images],
    )
    store.db.execute("UPDATE meta SET value = value + ? WHERE name = ?", (len(images), _CHANGED))


def all_facts(store: Store) -> Iterator[tuple[str, str, list[bytes]]]:
    """Yield each image's key, the names of its questions and its tables, in the order of keys."""
    for key, _, _, names, *tables in store.db.execute(
        "SELECT * FROM suggestion_facts ORDER BY key"
    ):
        yield key, names, tables


def facts_changed(store: Store) -> int:
    """Return how many times the facts of an image have changed, in the project's whole life."""
    return int(store.get(_CHANGED) or 0)


def counts(store: Store) -> tuple[int, int]:
    """Count the questions settled by their suggestion, and the answered doubts beyond the limit."""
    query = (
        "SELECT total(accepted), total(promoted) FROM suggestion_facts WHERE accepted OR promoted"
    )
    taken, promoted = store.db.execute(query).fetchone()
    return int(taken), int(promoted)
