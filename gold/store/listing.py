"""Pages of stored verdicts, such as the review queue. No image in an open audit is ever listed."""

import heapq
import json
from collections.abc import Iterable, Iterator
from itertools import islice

from typing_extensions import TypedDict

from council.cases import Model, Population
from council.methods import AWAITING_BALLOTS, Method
from gold.store import Store, labels


class Filter(Model):
    reason: str | None = None
    label: str | None = None
    population: Population | None = None


class Listed(TypedDict):
    key: str
    method_id: str
    population: str
    reasons: list[str]
    labels: list[str]


QUEUE = Method.UNRESOLVED

# The review queue has these two parts, each with an index in key order.
_UNRESOLVED = f"method_id = '{Method.UNRESOLVED}' AND reasons"
_READY = f"verdicts INDEXED BY verdicts_to_review WHERE {_UNRESOLVED} != '{AWAITING_BALLOTS}'"
_AWAITING = f"verdicts WHERE {_UNRESOLVED} = '{AWAITING_BALLOTS}'"

_SHOWN = "key NOT IN (SELECT key FROM blind)"
_PICTURED = "EXISTS (SELECT 1 FROM pictures WHERE pictures.key = verdicts.key AND width NOT NULL)"
_WORKED_ON = (
    "SELECT key FROM reviews WHERE reviewer = :person"
    " UNION SELECT key FROM answers WHERE reviewer = :person AND undone_at IS NULL"
)
_COLUMNS = "key, method_id, population, reasons, labels"


def page(store: Store, method: str | None, only: Filter, after: str, most: int) -> list[Listed]:
    """List the images after the key `after` that have this method, or any method if it is None."""
    if method == QUEUE or (only.reason and not method):
        parts = [_page(store, source, only, after, most) for source in _parts(only)]
        return list(islice(heapq.merge(*parts, key=lambda row: row["key"]), most))
    source = (
        f"verdicts WHERE method_id = '{Method(method)}' AND reasons = ''"
        if method
        else "verdicts WHERE 1"
    )
    return _page(store, source, only, after, most)


def queue_from(store: Store, only: Filter, after: str, *, with_awaiting: bool) -> Iterator[str]:
    """Yield the queue's keys after this one, and then round again. A key may come twice.

    Those that await ballots end each round. Those with no picture follow in a round of their own.
    """
    parts = [source for source in _parts(only) if with_awaiting or source != _AWAITING]
    if store.db.execute(f"SELECT 1 FROM {_AWAITING} AND key = ?", (after,)).fetchone():
        parts.reverse()
    seen, unseen = ([f"{part} AND {no} {_PICTURED}" for part in parts] for no in ("", "NOT"))
    if not after:
        order = seen + unseen
    elif store.db.execute(
        f"SELECT 1 FROM verdicts WHERE key = ? AND {_PICTURED}", (after,)
    ).fetchone():
        order = seen + seen[:1] + unseen
    else:
        order = unseen + seen + unseen[:1]
    for n, source in enumerate(order):
        last = "" if n else after
        while rows := _page(store, source, only, last, 50):
            yield from (row["key"] for row in rows)
            last = rows[-1]["key"]


def in_queue(store: Store, only: Filter) -> dict[str, int]:
    """Count the queue's images for each set of reasons, which is joined by commas."""
    tests, values = _tests(store, only)
    query = "SELECT reasons, count(*) FROM {} AND {} GROUP BY reasons"
    counted = (store.db.execute(query.format(source, tests), values) for source in _parts(only))
    return dict(row for rows in counted for row in rows)


def search(store: Store, text: str, most: int, *, open_to: str | None = None) -> list[Listed]:
    """List the images whose keys hold the text, beginning with an exact match.

    With `open_to`, only those in the queue and those that this person has worked on are listed.
    """
    tests = _SHOWN
    if open_to:
        tests += f" AND (method_id = '{QUEUE}' OR key IN ({_WORKED_ON}))"
    among = f"SELECT {_COLUMNS} FROM verdicts WHERE {tests}"
    rows = store.db.execute(
        f"{among} AND key = :text UNION ALL"
        f" {among} AND instr(lower(key), lower(:text)) AND key != :text LIMIT :most",
        {"text": text, "most": most, "person": open_to},
    )
    return _listed(store, rows)


def _parts(only: Filter) -> list[str]:
    if not only.reason:
        return [_READY, _AWAITING]
    return [_AWAITING if only.reason == AWAITING_BALLOTS else _READY]


def _page(store: Store, source: str, only: Filter, after: str, most: int) -> list[Listed]:
    tests, values = _tests(store, only)
    rows = store.db.execute(
        f"SELECT {_COLUMNS} FROM {source} AND {tests} AND key > :after ORDER BY key LIMIT :most",
        values | {"after": after, "most": most},
    )
    return _listed(store, rows)


def _listed(store: Store, rows: Iterable[tuple[str, str, str, str, str]]) -> list[Listed]:
    renames = labels.renames(store)
    return [
        Listed(
            key=key,
            method_id=method_id,
            population=population,
            reasons=reasons.split(",") if reasons else [],
            labels=sorted({renames.get(name, name) for name in json.loads(names)}),
        )
        for key, method_id, population, reasons, names in rows
    ]


def _tests(store: Store, only: Filter) -> tuple[str, dict[str, object]]:
    tests, values = [_SHOWN], dict(only)
    if only.reason:
        tests.append("instr(',' || reasons || ',', ',' || :reason || ',')")
    if only.population:
        tests.append("population = :population")
    if only.label:
        former = [old for old, new in labels.renames(store).items() if new == only.label]
        values["names"] = json.dumps([only.label, *former])
        wanted = "SELECT value FROM json_each(:names)"
        tests.append(f"EXISTS (SELECT 1 FROM json_each(labels) WHERE value IN ({wanted}))")
    return " AND ".join(tests), values
