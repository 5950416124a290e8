"""Exports, releases and reports read the settled images from the store through these queries."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from council.cases import Box, Case
from council.cast import Seat
from council.methods import Method
from council.record import Proceedings
from gold.store import Store, cases, pictures, rater_names

BATCH = 1000
"""The hashes of this many pictures are stored in one transaction."""
HELD = "links_two_splits"
"""A release gives this reason for leaving out a held image."""


class GoldRow(NamedTuple):
    key: str
    fingerprint: str | None
    """This is the fingerprint of the image's docket, if any ballots count for it."""
    has_answers: bool


def pseudonyms(store: Store) -> dict[str, str]:
    """Return every rater's pseudonym, by present name."""
    rows = store.db.execute("SELECT name, 'rater-' || number FROM raters ORDER BY number")
    former = rater_names.renames(store)
    present = {name: pseudonym for name, pseudonym in rows if name not in former}
    if rename := cases.unfinished_rename(store):
        present[rename.old] = rename.old_pseudonym
    return present


def reviewers(store: Store) -> list[str]:
    query = "SELECT reviewer FROM reviews UNION SELECT reviewer FROM answers"
    return [name for (name,) in store.db.execute(query) if name]


def has_gold(store: Store) -> bool:
    return (
        store.db.execute("SELECT 1 FROM records WHERE key NOT IN held_images").fetchone()
        is not None
    )


def count_gold(store: Store) -> int:
    return int(store.db.execute("SELECT count(*) FROM records").fetchone()[0])


def records(store: Store) -> Iterator[tuple[bytes, bool]]:
    """Yield each record in key order, and whether its image may have come with gold.

    Here and below, an image that is held because it links two splits does not count as gold.
    """
    return store.db.execute(
        """SELECT records.body, instr(cases.body, CAST('"gold":' AS BLOB)) > 0
        FROM records JOIN cases USING (key) WHERE key NOT IN held_images ORDER BY records.key"""
    )


def gold_rows(store: Store) -> Iterator[GoldRow]:
    """List the images that have a record, in key order."""
    rows = store.db.execute(
        "SELECT key, iif(ballots, fingerprint, NULL), answers > 0"
        " FROM records JOIN verdicts USING (key) WHERE key NOT IN held_images ORDER BY records.key"
    )
    return map(GoldRow._make, rows)


def not_gold(store: Store) -> Iterator[tuple[str, str, str, str]]:
    """Yield the key, population, method and reasons of each image left out, except the controls."""
    return store.db.execute(
        "SELECT key, population, method_id, reasons FROM verdicts"
        " WHERE method_id IN (?1, ?2) AND population != 'control' UNION ALL"
        " SELECT key, population, ?2, ?3 FROM held_images JOIN records USING (key)"
        " JOIN verdicts USING (key) ORDER BY key",
        (Method.UNUSABLE, Method.UNRESOLVED, HELD),
    )


def for_rework(store: Store, min_raters: int | None, rater: str | None) -> Iterator[bytes]:
    """Yield in key order the cases that need another rater, which by default are the unresolved.

    With `min_raters` or `rater`, they are the usable cases that have fewer raters than that, and
    that this rater labelled.
    """
    tests = {
        "method_id = :unresolved": min_raters is None and rater is None,
        "raters < :fewest": min_raters is not None,
        "EXISTS (SELECT 1 FROM json_each(CAST(body AS TEXT), '$.annotations')"
        " WHERE json_extract(value, '$.annotator') = :rater)": rater is not None,
    }
    wanted = " AND ".join(test for test, applies in tests.items() if applies)
    rows = store.db.execute(
        f"SELECT body FROM verdicts JOIN cases USING (key) WHERE {wanted}"
        " AND method_id NOT IN (:unusable, :imported) AND population != 'control' ORDER BY key",
        {
            "fewest": min_raters,
            "rater": rater,
            "unresolved": Method.UNRESOLVED,
            "unusable": Method.UNUSABLE,
            "imported": Method.IMPORTED,
        },
    )
    return (body for (body,) in rows)


def note_sent_for_rework(store: Store, keys: Iterable[str]) -> None:
    """Record that these images went out as tasks. One that was removed meanwhile is left out."""
    insert = "INSERT OR IGNORE INTO rework_tasks SELECT key FROM cases WHERE key = ?"
    store.write_in_batches(zip(keys), lambda batch: store.db.executemany(insert, batch), 20_000)


def sent_for_rework(store: Store) -> set[str]:
    return {key for (key,) in store.db.execute("SELECT key FROM rework_tasks")}


def hash_pictures(store: Store) -> None:
    """Hash the pictures of the gold that nothing has depended on until now."""
    query = "SELECT key FROM pictures JOIN records USING (key) WHERE stamp IS NULL"
    keys = [key for (key,) in store.db.execute(query)]
    with store.unsynced():  # A hash that a power cut loses is simply taken again.
        for start in range(0, len(keys), BATCH):
            pictures.look(store, keys[start : start + BATCH])


class _Record(msgspec.Struct):
    boxes: list[Box]


class _JudgedRecord(msgspec.Struct):
    edit_summary: Proceedings


_read_record = msgspec.json.Decoder(_Record).decode
_read_judged = msgspec.json.Decoder(_JudgedRecord).decode


class SettledImage(NamedTuple):
    case: Case
    """The case includes the work of excluded raters."""
    method_id: str
    reasons: str
    record: bytes | None
    has_ballots: bool
    reviewed: bool
    withheld: bool
    """The image is in an open audit."""
    is_worked_on: bool
    """An answer or a ballot counts on the image."""

    def gold(self) -> list[Box] | None:
        return _read_record(self.record).boxes if self.record else None

    def proceedings(self) -> Proceedings:
        """Return the record's account of the vote.

        Imported gold's record may hold anything instead.
        """
        return _read_judged(self.record).edit_summary if self.record else {}


Row = tuple[Any, ...]
"""A row holds an image's key and then a `SettledImage` as JSON, which is cheap to send to a worker."""


def rows(store: Store) -> Iterator[Row]:
    """Yield every image as it was last settled, in key order, and parse nothing yet."""
    return store.db.execute(
        "SELECT key, cases.body, method_id, reasons, records.body,"
        " EXISTS (SELECT 1 FROM ballots WHERE fingerprint = verdicts.fingerprint),"
        " EXISTS (SELECT 1 FROM reviews WHERE key = cases.key), key IN (SELECT key FROM blind),"
        " answers OR ballots"
        " FROM cases JOIN verdicts USING (key) LEFT JOIN records USING (key) ORDER BY key"
    )


def parse(row: Row) -> SettledImage:
    return SettledImage(Case.model_validate_json(row[1]), *row[2:])


def settled_images(store: Store) -> Iterator[SettledImage]:
    """Yield every image as it was last settled, in key order."""
    return map(parse, rows(store))


def review_seconds(store: Store) -> list[float | None]:
    """Return how long each completed review took, with None where it was not timed."""
    query = "SELECT seconds FROM reviews WHERE state = 'completed'"
    return [seconds for (seconds,) in store.db.execute(query)]


def call_seconds(store: Store, seat: Seat) -> list[float]:
    """Return how long the call took for each of a seat's stored ballots that was timed."""
    rows = store.db.execute(
        "SELECT json_extract(CAST(body AS TEXT), '$.latency') FROM ballots"
        " WHERE (model, provider) = (?, ?)",
        (seat.model, seat.provider),
    )
    return [seconds for (seconds,) in rows if seconds is not None]
