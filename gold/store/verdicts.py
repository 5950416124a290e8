"""Stored verdicts and gold records: a cache, of which the `stale` table lists the outdated part."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gold.store import Store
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
