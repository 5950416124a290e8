"""The store keeps the plan of `split`, the images that it has placed, and their thumbnails."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

import msgspec

from council.methods import GOLD_METHODS
from gold.store import Store, cases, history

_PLAN = "split plan"
_UNCHECKED = "splits unchecked"
"""An import sets this, since it may have shown that images in two splits belong together."""


class Plan(NamedTuple):
    """A plan says how the project was split, and so how later images are placed."""

    shares: Mapping[str, float]
    seed: int = 0
    group_by: str | None = None

    def in_words(self) -> str:
        shares = ", ".join(f"{share:.0%} {name}" for name, share in self.shares.items())
        return f"Split as {shares}, seed {self.seed}"


class SplitRow(NamedTuple):
    key: str
    name: str
    sequence: str | None
    frame: int | None
    split: str
    is_stated: bool
    """This is true if a file named the image's split."""
    is_placed: bool
    """This is true if `split` has dealt with the image."""
    is_gold: bool
    labels: list[str]
    path: str | None
    """The image's picture is at this path."""

    @property
    def has_split(self) -> bool:
        return self.is_stated or self.is_placed


class Thumbnail(NamedTuple):
    sha256: str
    grey: bytes
    stamp: str | None
    """The picture's file had this stamp when it was read."""


class _Fields(msgspec.Struct, gc=False):
    image: str | None = None
    sequence: str | None = None
    frame: int | None = None
    split: str | None = None


def plan(store: Store) -> Plan | None:
    """Return the plan of the last `split`, or None if the project has never been split."""
    if stored := store.get(_PLAN):
        return Plan(*json.loads(stored))
    if not store.db.execute("SELECT 1 FROM placed_images").fetchone():
        return None
    # Format 2 kept the plan only in the words of its history.
    for change in reversed(history.entries(store)):
        if change.action == "split":
            shares = re.findall(r"([1-9]\d*)% (\w+)", change.summary)
            return Plan({name: int(n) / 100 for n, name in shares}, int(change.summary.split()[-1]))
    return None


def are_due(store: Store) -> bool:
    """Say whether the project has been split, and has images that `split` has yet to look at."""
    query = (
        "SELECT 1 FROM placed_images WHERE to_write NOTNULL UNION ALL"
        " SELECT 1 FROM cases WHERE key NOT IN (SELECT key FROM placed_images)"
        " AND key NOT IN held_images"
    )
    return bool(plan(store) and (store.get(_UNCHECKED) or store.db.execute(query).fetchone()))


def stated_plan(store: Store) -> Plan | None:
    """Return the shares of a project whose files give every image a split, validation included."""
    unstated = "SELECT 1 FROM cases WHERE key NOT IN stated_splits"
    if store.db.execute(unstated).fetchone() or plan(store):
        return None
    counts = dict(
        store.db.execute(
            "SELECT coalesce(json_extract(CAST(body AS TEXT), '$.split'), 'validation'), count(*)"
            " FROM cases GROUP BY 1 ORDER BY 2 DESC"
        )
    )
    # With no validation split, the images that state no split may well be meant as one.
    if len(counts) < 2 or "validation" not in counts:
        return None
    return Plan({name: images / sum(counts.values()) for name, images in counts.items()})


def before_import(store: Store, stated: Plan | None) -> None:
    """Have the splits checked again, or adopt a `stated_plan`. Call in the import's transaction."""
    if stated:
        store.set(_PLAN, json.dumps(stated))
        store.db.execute("INSERT OR IGNORE INTO placed_images (key) SELECT key FROM cases")
    store.set(_UNCHECKED, "yes")


def held(store: Store) -> list[str]:
    """Return the keys of the images that are held out because they link two splits."""
    return [key for (key,) in store.db.execute("SELECT key FROM held_images")]


def rows(store: Store, renames: Mapping[str, str]) -> list[SplitRow]:
    """Describe every settled image, in key order."""
    selected = store.db.execute(
        """SELECT key, body, key IN stated_splits, key IN (SELECT key FROM placed_images),
            method_id, labels, population, path
        FROM cases JOIN verdicts USING (key) LEFT JOIN pictures USING (key) ORDER BY key"""
    )
    present = cache(lambda labels: sorted({renames.get(name, name) for name in json.loads(labels)}))
    decode, described = msgspec.json.Decoder(_Fields).decode, []
    for key, body, stated, placed, method, labels, population, path in selected:
        case = decode(body)
        described.append(
            SplitRow(
                key=key,
                name=case.image or key,
                sequence=case.sequence,
                frame=case.frame,
                split=case.split or "validation",
                is_stated=bool(stated or case.split),
                is_placed=bool(placed),
                is_gold=method in GOLD_METHODS and population != "control",
                labels=present(labels),
                path=path,
            )
        )
    return described


def choose(
    store: Store, used: Plan, changes: Mapping[str, str], kept: Iterable[str], held: Collection[str]
) -> None:
    """Record all of a split's choices at once, for `write_chosen`. Call inside `store.writing()`.

    `kept` are the images that it has looked at for the first time, and left in their stated splits.
    """
    store.set(_PLAN, json.dumps(used))
    store.set(_UNCHECKED, "")
    placed = [(key, None) for key in sorted(kept) if key not in held]
    store.db.executemany("REPLACE INTO placed_images VALUES (?, ?)", [*placed, *changes.items()])
    store.db.execute("DELETE FROM held_images")
    store.db.executemany("INSERT INTO held_images VALUES (?)", zip(held))


def write_chosen(store: Store) -> None:
    """Put the chosen splits into the images' cases. After a crash, a later call does the rest."""

    def write(batch: list[tuple[str, str]]) -> None:
        cases.assign_splits(store, splits := dict(batch))
        store.db.executemany("UPDATE placed_images SET to_write = NULL WHERE key = ?", zip(splits))

    query = "SELECT key, to_write FROM placed_images WHERE to_write NOTNULL"
    store.write_in_batches(store.db.execute(query).fetchall(), write)


def thumbnails(store: Store) -> dict[str, Thumbnail]:
    """Return the thumbnails that earlier splits made, by key."""
    selected = store.db.execute("SELECT key, sha256, grey, stamp FROM thumbnails")
    return {key: Thumbnail(*rest) for key, *rest in selected}


def keep_thumbnails(store: Store, made: Mapping[str, Thumbnail]) -> None:
    with store.writing() as db:
        db.executemany(
            "REPLACE INTO thumbnails (key, sha256, grey, stamp) VALUES (?, ?, ?, ?)",
            [(key, *thumbnail) for key, thumbnail in made.items()],
        )
