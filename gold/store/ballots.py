"""The store indexes the cassettes, which remain the source of truth for ballots and seats."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from council.cast import CastBallot, Seat, Shown
from council.methods import Method
from gold.store import Store, cases, pictures


class IndexPosition(NamedTuple):
    """This says how far one cassette has been indexed."""

    stamp: str = ""
    offset: int = 0
    lines: int = 0
    last_line: bytes = b""


class Spending(NamedTuple):
    model: str
    provider: str
    calls: int
    unpriced_calls: int
    input_tokens: int
    output_tokens: int
    cost: float


def indexed(store: Store) -> dict[str, IndexPosition]:
    return {
        name: IndexPosition(*rest) for name, *rest in store.db.execute("SELECT * FROM cassettes")
    }


def add(store: Store, cassette: str, lines: Iterable[tuple[CastBallot, bytes]]) -> None:
    """Index ballots with their lines, and unsettle the images that they bear on."""
    db, rows = store.db, []
    hash_dockets(store)
    for cast, line in lines:
        if cast.replay_source is None:
            _add_spending(store, cassette, cast)
        if cast.outcome != "discarded":
            shown = cassette, cast.key, cast.shown.fingerprint
            rows.append(
                (*shown, cast.seat.model, cast.seat.provider, cast.preferred, cast.at, line)
            )
    db.executemany("INSERT INTO ballots VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    fingerprints = json.dumps([row[2] for row in rows])
    concerned = "FROM verdicts WHERE fingerprint IN (SELECT value FROM json_each(?))"
    db.execute(f"INSERT OR IGNORE INTO stale SELECT key {concerned}", (fingerprints,))
    db.execute(f"INSERT OR IGNORE INTO pixels_to_read SELECT key, 0 {concerned}", (fingerprints,))
    db.executemany("INSERT OR IGNORE INTO pixels_to_read VALUES (?, 0)", {row[1:2] for row in rows})


def any_cast(store: Store) -> bool:
    return store.db.execute("SELECT 1 FROM ballots LIMIT 1").fetchone() is not None


def hash_dockets(store: Store) -> None:
    """Hash the pictures of the dockets that were drawn up while the project had no ballot.

    Their verdicts then have fingerprints, by which ballots are matched to them.
    """
    query = "SELECT key, shown FROM verdicts WHERE fingerprint IS NULL AND shown NOT NULL LIMIT ?"
    while keys := [key for key, _ in store.db.execute(query, (pictures.BATCH,))]:
        seen = pictures.look(store, keys)  # It reads the files before it takes the lock.
        with store.writing() as db:
            rows: list[tuple[str | None, str | None, str]] = []
            for key, text in db.execute(query, (pictures.BATCH,)).fetchall():
                picture = seen.get(key) or pictures.current(store, key)
                if picture.pixels and not picture.problem:
                    shown = Shown(**json.loads(text) | {"image": picture.pixels})
                    rows.append((shown.fingerprint, shown.model_dump_json(), key))
                else:
                    rows.append((None, None, key))
                    cases.unsettle(store, [key])
            db.executemany("UPDATE verdicts SET fingerprint = ?, shown = ? WHERE key = ?", rows)


def _add_spending(store: Store, cassette: str, cast: CastBallot) -> None:
    seat, usage = cast.seat, cast.usage
    tokens = usage.input_tokens, usage.output_tokens
    store.db.execute(
        "INSERT INTO spending VALUES (?1, ?2, ?3, 1, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE"
        " SET calls = calls + 1, unpriced = unpriced + ?4, cost = cost + ?7,"
        " input_tokens = input_tokens + ?5, output_tokens = output_tokens + ?6",
        (cassette, seat.model, seat.provider, usage.cost is None, *tokens, usage.cost or 0.0),
    )


def note_progress(store: Store, cassette: str, progress: IndexPosition) -> None:
    store.db.execute("REPLACE INTO cassettes VALUES (?, ?, ?, ?, ?)", (cassette, *progress))


def forget(store: Store, cassette: str) -> None:
    """Drop a cassette that was removed or rewritten."""
    store.db.execute(
        "INSERT OR IGNORE INTO stale SELECT verdicts.key FROM ballots"
        " JOIN verdicts USING (fingerprint) WHERE cassette = ?",
        (cassette,),
    )
    store.db.execute("DELETE FROM ballots WHERE cassette = ?", (cassette,))
    store.db.execute("DELETE FROM spending WHERE cassette = ?", (cassette,))
    store.db.execute("DELETE FROM cassettes WHERE name = ?", (cassette,))


def standing(store: Store, fingerprint: str, seats: Sequence[Seat]) -> list[CastBallot | None]:
    """Return each seat's ballot on a docket, or None for a seat that has none."""
    lines = standing_lines(store, [fingerprint], seats).get(fingerprint, [None] * len(seats))
    return [CastBallot.model_validate_json(line) if line else None for line in lines]


def standing_lines(
    store: Store, fingerprints: Iterable[str], seats: Sequence[Seat]
) -> dict[str, list[bytes | None]]:
    """Return each seat's ballot as JSON, for those of these dockets on which any was ever cast.

    Of a seat's ballots, the one that stands is the latest that is preferred, or else the earliest.
    """
    chosen: dict[str, dict[tuple[str, str], bytes]] = {}
    for fingerprint, model, provider, preferred, body in store.db.execute(
        "SELECT fingerprint, model, provider, preferred, body FROM ballots"
        " WHERE fingerprint IN (SELECT value FROM json_each(?))"
        " ORDER BY fingerprint, at, cassette, rowid",
        (json.dumps(list(fingerprints)),),
    ):
        by_seat = chosen.setdefault(fingerprint, {})
        if preferred or (model, provider) not in by_seat:
            by_seat[model, provider] = body
    names = [(seat.model, seat.provider) for seat in seats]
    return {fingerprint: list(map(by_seat.get, names)) for fingerprint, by_seat in chosen.items()}


def exist(store: Store, fingerprint: str) -> bool:
    query = "SELECT 1 FROM ballots WHERE fingerprint = ?"
    return store.db.execute(query, (fingerprint,)).fetchone() is not None


def spending(store: Store) -> list[Spending]:
    """Sum what this project's own calls have cost, by seat. Replayed ballots cost it nothing."""
    rows = store.db.execute(
        "SELECT model, provider, sum(calls), sum(unpriced), sum(input_tokens), sum(output_tokens),"
        " sum(cost) FROM spending GROUP BY model, provider"
    )
    return [Spending(*row) for row in rows]


def of_waiting_images(store: Store) -> Iterator[CastBallot]:
    """Yield every stored ballot, compatible or not, whose key is that of an image awaiting ballots."""
    for (body,) in store.db.execute(
        "SELECT body FROM verdicts JOIN ballots USING (key)"
        " WHERE method_id = ? AND reasons = 'awaiting_ballots'",
        (Method.UNRESOLVED,),
    ):
        yield CastBallot.model_validate_json(body)


class MissingBallots(NamedTuple):
    keys: list[str]
    wanted: list[bytearray]
    """Each seat has one flag for each key, which is set if that ballot is missing."""


_IS_OPEN = f"fingerprint NOT NULL AND (questions OR method_id = '{Method.UNRESOLVED}')"


def find_missing(
    store: Store,
    seats: Sequence[Seat],
    *,
    limit: int | None = None,
    reask_since: str | None = None,
    see_pictures: Collection[Seat] = (),
    examples: Mapping[Seat, str] | None = None,
) -> MissingBallots:
    """List the images that lack a ballot, in key order. Those that look alike count once.

    A voter is wanted where ballots are awaited, and an adviser wherever something is open. The
    advisers that `see_pictures` need no panels, so they also get the largest dockets, and the
    answered ones, which show how far their advice can be trusted. A seat that has a digest in
    `examples` lacks a ballot unless its newest was cast with that digest. With `reask_since`,
    a ballot also counts as missing unless it was asked for again since that time.
    """
    if not seats:
        return MissingBallots([], [])
    hash_dockets(store)
    tests, wanted_on, values = [], set(), []
    for seat in seats:
        which = "awaits_ballots"
        if seat in see_pictures:
            which += f" OR {_IS_OPEN} OR fingerprint NOT NULL AND answers"
        elif seat.advises:
            which += f" OR {_IS_OPEN} AND NOT instr(reasons, 'docket_too_large')"
        own = "FROM ballots b WHERE b.fingerprint = v.fingerprint AND model = ? AND provider = ?"
        values += [seat.model, seat.provider]
        if reask_since:
            which += f" OR ballots AND method_id != '{Method.ANSWERED}'"
            own += " AND preferred AND at >= ?"
            values.append(reask_since)
        lacks = f"NOT EXISTS (SELECT 1 {own})"
        if examples and seat in examples:
            newest = f"SELECT json_extract(CAST(body AS TEXT), '$.examples') {own} ORDER BY at DESC"
            lacks = f"({newest} LIMIT 1) IS NOT ?"
            values.append(examples[seat])
        wanted_on.add(which)
        tests.append(f"max(({which}) AND {lacks})")
    rows = store.db.execute(
        f"SELECT min(key), {', '.join(tests)} FROM verdicts v WHERE {' OR '.join(wanted_on)}"
        " GROUP BY fingerprint ORDER BY 1",
        values,
    )
    missing = MissingBallots([], [bytearray() for _ in seats])
    for key, *flags in rows:
        if len(missing.keys) == limit:
            break
        if any(flags):
            missing.keys.append(key)
            for wanted, flag in zip(missing.wanted, flags, strict=True):
                wanted.append(flag)
    rows.close()
    return missing


def known_seats(store: Store) -> list[Seat]:
    rows = store.db.execute("SELECT model, provider FROM seats ORDER BY model, provider")
    return [Seat(model=model, provider=provider) for model, provider in rows]


def latest_ballots(store: Store, seat: Seat, most: int) -> list[CastBallot]:
    """Return this seat's most recently indexed ballots."""
    rows = store.db.execute(
        "SELECT body FROM ballots WHERE model = ? AND provider = ? ORDER BY rowid DESC LIMIT ?",
        (seat.model, seat.provider, most),
    )
    return [CastBallot.model_validate_json(body) for (body,) in rows]
