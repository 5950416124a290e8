"""The store keeps what detectors gave rise to: each image's challenge, and the picks of `select`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec

from council.cases import Case
from council.challenge import Challenge
from council.geometry import XYXY
from gold.formats import names
from gold.store import Store, cases


def challenge_of(store: Store, key: str) -> Challenge | None:
    row = store.db.execute("SELECT body FROM challenges WHERE key = ?", (key,)).fetchone()
    return Challenge.model_validate_json(row[0]) if row else None


def save_challenges(store: Store, by_key: Mapping[str, Challenge]) -> None:
    """Replace these images' challenges, all or none."""
    rows = [(key, c.model_dump_json(exclude_defaults=True).encode()) for key, c in by_key.items()]
    with store.writing() as db:
        for key, body in rows:
            changed = db.execute(
                "INSERT INTO challenges SELECT key, ?2 FROM cases WHERE key = ?1"
                " ON CONFLICT DO UPDATE SET body = ?2 WHERE body != ?2",
                (key, body),
            ).rowcount
            if changed:
                cases.unsettle(store, [key])


def unreviewed(store: Store) -> Iterator[Case]:
    """Yield in key order the cases that are no controls, and that no person has reviewed."""
    read = cases.reader(store)
    rows = store.db.execute(
        "SELECT body FROM cases WHERE key NOT IN (SELECT key FROM reviews) ORDER BY key"
    )
    return (case for (body,) in rows if (case := read(body)).population != "control")


def worked_on(store: Store) -> dict[str, int]:
    """Map each challenged image on which an answer or a ballot counts to its number of ballots."""
    query = "SELECT key, ballots FROM verdicts JOIN challenges USING (key) WHERE ballots OR answers"
    return dict(store.db.execute(query))


class Pick(NamedTuple):
    """A pick is an image that `select` chose, with the object for which it was chosen."""

    key: str
    clique: tuple[str, ...]
    label: str
    xyxy: XYXY
    margin: float


def remember_picks(store: Store, picks: Iterable[Pick]) -> None:
    rows = [(pick.key, json.dumps(pick)) for pick in picks]
    with store.writing() as db:
        db.executemany("REPLACE INTO selections VALUES (?, ?)", rows)


def keys_for(store: Store, name: str) -> list[str]:
    """Return the keys of the images that a file name may refer to, since tools often change names."""
    if store.db.execute("SELECT 1 FROM cases WHERE key = ?", (name,)).fetchone():
        return [name]
    name = names.without_host(names.tidy(name))
    query = "SELECT name, key FROM image_names WHERE stem = ?"
    known = dict(store.db.execute(query, (names.stem(name),)))
    return [known[spelling] for spelling in names.closest(name, known)]


def finished_picks(store: Store) -> Iterator[tuple[Pick, bytes]]:
    """Yield each pick whose image now has gold, with its record, unless an open audit withholds it."""
    query = "SELECT body FROM records WHERE key = ? AND key NOT IN (SELECT key FROM blind)"
    for name, pick in store.db.execute("SELECT name, pick FROM selections").fetchall():
        keys = keys_for(store, name)
        if len(keys) == 1 and (record := store.db.execute(query, keys).fetchone()):
            yield msgspec.json.decode(pick, type=Pick), record[0]
