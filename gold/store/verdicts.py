"""Stored verdicts and gold records are a cache, whose outdated part the table `stale` lists.

Verdicts are also listed in pages, as in the review queue, but never those of an open audit.
"""

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from typing_extensions import TypedDict

from council.cases import Model, Population
from council.methods import AWAITING_BALLOTS, Method
from gold.store import Store, labels
from gold.store.cases import wanted


class Row(NamedTuple):
    """This is a row of the table `verdicts`."""

    key: str
    method_id: str
    population: str
    positive: bool
    reasons: str
    labels: str
    fingerprint: str | None
    shown: str | None
    unanswered: int
    """This many seats have no ballot."""
    awaits_ballots: bool
    raters: int
    one_short: bool
    """The image is unresolved, and one more rater could settle it."""
    questions: int
    ballots: int
    answers: int
    """These two fields give the numbers of ballots and of answers that count for the image."""


class Tally(NamedTuple):
    method_id: str
    population: str
    positive: bool
    reasons: str
    awaits_ballots: bool
    raters: int
    one_short: bool
    images: int
    questions: int
    ballots: int
    answers: int


class InUse(NamedTuple):
    ballots: int
    answers: int


def stale(store: Store, most: int, after: str = "") -> list[str]:
    """Return the first keys, in order, whose verdicts are out of date."""
    query = "SELECT key FROM stale WHERE key > ? ORDER BY key LIMIT ?"
    return [key for (key,) in store.db.execute(query, (after, most))]


def stale_among(store: Store, keys: Sequence[str]) -> list[str]:
    query = f"{wanted(keys)} SELECT key FROM stale WHERE key IN wanted"
    return [key for (key,) in store.db.execute(query, keys)]


def count_stale(store: Store) -> int:
    return int(store.db.execute("SELECT count(*) FROM stale").fetchone()[0])


def unsettle_all(store: Store) -> None:
    store.db.execute("INSERT OR IGNORE INTO stale SELECT key FROM cases")


def save(store: Store, rows: Sequence[Row], records: Sequence[tuple[str, bytes]]) -> None:
    """Replace these images' verdicts and records, inside `store.writing()`."""
    keys = [row.key for row in rows]
    for table in ("verdicts", "records", "stale"):
        store.db.execute(f"{wanted(keys)} DELETE FROM {table} WHERE key IN wanted", keys)
    store.db.executemany(f"INSERT INTO verdicts VALUES ({', '.join('?' * len(Row._fields))})", rows)
    store.db.executemany("INSERT INTO records VALUES (?, ?)", records)


def find(store: Store, key: str) -> Row | None:
    row = store.db.execute("SELECT * FROM verdicts WHERE key = ?", (key,)).fetchone()
    return Row(*row) if row else None


def tallies(store: Store) -> list[Tally]:
    return [Tally(*row) for row in store.db.execute("SELECT * FROM tallies WHERE images > 0")]


def evidence_in_use(store: Store) -> InUse:
    counts = tallies(store)
    return InUse(sum(t.ballots for t in counts), sum(t.answers for t in counts))


def voted_on(store: Store) -> list[str]:
    """Return the keys of the images on which any ballot counts."""
    rows = store.db.execute("SELECT key FROM verdicts WHERE ballots ORDER BY key")
    return [key for (key,) in rows]


def gold_lines(store: Store) -> Iterator[bytes]:
    """Yield the current gold records as JSON, in key order. Control images have no record."""
    return (body for (body,) in store.db.execute("SELECT body FROM records ORDER BY key"))


def awaiting_ballots(store: Store) -> list[str]:
    """List the images on which a judge has yet to vote."""
    return [key for (key,) in store.db.execute("SELECT key FROM verdicts WHERE awaits_ballots")]


def has_docket(store: Store, fingerprint: str) -> bool:
    query = "SELECT 1 FROM verdicts WHERE fingerprint = ?"
    return store.db.execute(query, (fingerprint,)).fetchone() is not None


def reopened(store: Store) -> set[str]:
    query = (
        "SELECT key FROM verdicts WHERE key IN (SELECT key FROM reviews) AND reasons = 'reopened'"
    )
    return {key for (key,) in store.db.execute(query)}


def gold_keys(store: Store, method: str) -> list[str]:
    """Return the sorted keys of the images that have this method, without controls."""
    query = "SELECT key FROM verdicts WHERE method_id = ? AND population != 'control' ORDER BY key"
    return [key for (key,) in store.db.execute(query, (method,))]


def gold_line(store: Store, key: str) -> bytes | None:
    row = store.db.execute("SELECT body FROM records WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


class WorkOnImage(NamedTuple):
    is_reviewed: bool
    answers: int
    ballots: int


def has_reviewers_work(store: Store) -> bool:
    """Say whether anyone has reviewed or answered anything."""
    query = "SELECT 1 FROM reviews UNION ALL SELECT 1 FROM answers"
    return store.db.execute(query).fetchone() is not None


def work_by_image(store: Store) -> dict[str, WorkOnImage]:
    rows = store.db.execute(
        "SELECT key, key IN (SELECT key FROM reviews) AND reasons != 'reopened' AS reviewed,"
        " answers, ballots FROM verdicts WHERE reviewed OR answers OR ballots"
    )
    return {key: WorkOnImage(*work) for key, *work in rows}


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


class RulesChange(NamedTuple):
    """This counts how the stored verdicts differ from those of the earlier rules."""

    reopened: int
    """This field and the next three count images."""
    now_gold: int
    other_boxes: int
    reviews_restored: int
    answers_restored: int
    ballots_set_aside: int


def has_earlier_verdicts(store: Store) -> bool:
    """Say whether the verdicts of rules version 2 are still kept, since the user was not told."""
    return store.db.execute("SELECT 1 FROM earlier_verdicts").fetchone() is not None


def compare_with_earlier_rules(store: Store) -> RulesChange:
    """Compare the stored verdicts with the earlier ones, which are then deleted."""
    with store.writing() as db:
        totals = db.execute(
            """SELECT total(old.boxes NOT NULL AND records.key IS NULL),
                total(old.boxes IS NULL AND records.key NOT NULL),
                total(old.boxes != json_extract(CAST(records.body AS TEXT), '$.boxes')),
                total(new.method_id = :reviewed AND old.method_id != :reviewed),
                total(max(new.answers - old.answers, 0)),
                total(iif(new.method_id = :reviewed, 0, max(old.ballots - new.ballots, 0)))
            FROM earlier_verdicts AS old JOIN verdicts AS new USING (key)
            LEFT JOIN records USING (key)""",
            {"reviewed": Method.REVIEWED},
        ).fetchone()
        db.execute("DELETE FROM earlier_verdicts")
    return RulesChange(*map(int, totals))
