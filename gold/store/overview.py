"""What reports read: every image with its result, in one pass."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from council.cases import Box, Case
from council.cast import Seat
from council.record import Proceedings
from gold.store import Store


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


def images(store: Store) -> Iterator[SettledImage]:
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
