"""The store keeps the decisions that are spot-checked, the checks, and the judges who failed."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from council.cases import digest
from council.cast import Seat, voters
from council.quality import Kind
from gold.store import Store, cases

DRAW_BYTES = 8
DRAWN = "spot checks drawn"
"""This entry in `meta` says under which settings the checks were last brought up to date."""
_OF_KEYS = "key IN (SELECT value FROM json_each(?))"


class StratumName(NamedTuple):
    kind: str
    wave: int
    disputed: bool


class Tally(NamedTuple):
    """A tally sums one stratum's rows, on gold images or on the others.

    The schema of the table `decisions` explains each field.
    """

    kind: str
    wave: int
    disputed: bool
    gold: bool
    boxes: int
    drops: int
    members: int
    seen: int
    errors: int
    checksum: int

    @property
    def stratum(self) -> StratumName:
        return StratumName(self.kind, self.wave, self.disputed)


class Check(NamedTuple):
    key: str
    kind: Kind
    draw: bytes
    id: str
    label: str
    yes_or_no: bool
    wrong: bool | None
    """This is None until a person has answered."""
    seats: dict[str, bool]
    """Once the check is answered, this says for each seat that took a side whether it was wrong."""


class LiveCheck(NamedTuple):
    """This is a check whose decision still stands, with its stratum and whether its image is gold."""

    check: Check
    stratum: StratumName
    gold: bool


class Failure(NamedTuple):
    checked: int
    errors: int
    undone: int


_CHECK = ", ".join(f"spot_checks.{column}" for column in Check._fields)


def split_draws(draws: bytes) -> list[bytes]:
    return [draws[n : n + DRAW_BYTES] for n in range(0, len(draws), DRAW_BYTES)]


def take_rows(store: Store, keys: Sequence[str]) -> dict[tuple[str, str], tuple[int, bool, bytes]]:
    """Delete these images' decisions, and return each row's wave, `disputed` and draws.

    Their checks are marked as outdated. Call inside `store.writing()`.
    """
    listed = (json.dumps(keys),)
    store.db.execute("DELETE FROM meta WHERE name = ?", (DRAWN,))
    store.db.execute(f"UPDATE spot_checks SET outdated = 1 WHERE {_OF_KEYS}", listed)
    query = f"DELETE FROM decisions WHERE {_OF_KEYS} RETURNING key, kind, wave, disputed, draws"
    return {
        (key, kind): (wave, disputed, draws)
        for key, kind, wave, disputed, draws in store.db.execute(query, listed).fetchall()
    }


def add_rows(store: Store, rows: Iterable[Sequence[object]]) -> None:
    """Insert rows of decisions, each with its key, the fields of a `Tally`, and its draws."""
    store.db.executemany("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def tallies(store: Store, *, blind: bool = False) -> list[Tally]:
    """Sum the rows by stratum. With `blind`, the images of open audits are left out."""
    sums = Tally._fields[4:]
    rows = store.db.execute(
        f"SELECT kind, wave, disputed, gold, {', '.join(f'sum({name})' for name in sums)} FROM ("
        " SELECT * FROM decision_counts UNION ALL"
        f" SELECT kind, wave, disputed, gold, {', '.join(f'-{name}' for name in sums)}"
        " FROM decisions WHERE ? AND key IN (SELECT key FROM blind)"
        ") GROUP BY 1, 2, 3, 4",
        (blind,),
    )
    return [Tally._make(row) for row in rows if any(row[4:])]


def lowest_draws(store: Store, stratum: StratumName, most: int) -> list[tuple[bytes, str]]:
    """Return the stratum's lowest draws, each with its image's key."""
    rows = store.db.execute(
        "SELECT key, draws FROM decisions WHERE (kind, wave, disputed) = (?, ?, ?) AND members > 0"
        " ORDER BY substr(draws, 1, 8) LIMIT ?",
        (*stratum, most),
    )
    drawn = ((draw, key) for key, draws in rows for draw in split_draws(draws[: most * DRAW_BYTES]))
    return sorted(drawn)[:most]


def live(store: Store, *, blind: bool = False) -> list[LiveCheck]:
    """List the checks whose decisions stand, in the random order of their draws.

    With `blind`, the images of open audits are left out.
    """
    rows = store.db.execute(
        f"SELECT {_CHECK}, wave, disputed, gold FROM spot_checks"
        " CROSS JOIN decisions USING (key, kind) WHERE live"
        " AND NOT (? AND key IN (SELECT key FROM blind)) ORDER BY draw",
        (blind,),
    )
    return [
        LiveCheck(_check(fields), StratumName(fields[1], wave, disputed), gold)
        for *fields, wave, disputed, gold in rows
    ]


def answered(store: Store, kind: Kind) -> list[Check]:
    """List a kind's answered checks, whether or not their decisions still stand."""
    query = f"SELECT {_CHECK} FROM spot_checks WHERE kind = ? AND wrong NOTNULL"
    return [_check(row) for row in store.db.execute(query, (kind,))]


def _check(row: Sequence[object]) -> Check:
    *fields, wrong, seats = row
    return Check._make([*fields, wrong if wrong is None else bool(wrong), json.loads(str(seats))])


def names(store: Store, keys: Sequence[str]) -> set[tuple[str, str | None, bytes | str]]:
    """Return the key, kind and draw of these images' checks. One of format 2 has its ID instead."""
    query = f"SELECT key, kind, coalesce(draw, id) FROM spot_checks WHERE {_OF_KEYS}"
    return set(store.db.execute(query, (json.dumps(keys),)))


def take_outdated(store: Store) -> set[tuple[str, str | None, bytes | str]]:
    """Name the checks whose images were settled again, and set them aside until they are `put`."""
    query = "SELECT key, kind, coalesce(draw, id) FROM spot_checks WHERE outdated"
    outdated = set(store.db.execute(query))
    store.db.execute("DELETE FROM spot_checks WHERE outdated AND wrong ISNULL")
    store.db.execute("UPDATE spot_checks SET live = 0, outdated = 0 WHERE outdated")
    return outdated


def put(store: Store, checks: Iterable[Check]) -> None:
    store.db.executemany(
        "REPLACE INTO spot_checks VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, 0)",
        [(*check[:-1], json.dumps(check.seats)) for check in checks],
    )


def withdraw(store: Store, checks: Iterable[Check]) -> None:
    query = "DELETE FROM spot_checks WHERE (key, kind, draw) = (?, ?, ?)"
    store.db.executemany(query, [check[:3] for check in checks])


def start_over(store: Store, kind: Kind) -> None:
    """Forget a kind's sample, so that the next is drawn from what no person has seen by then."""
    store.db.execute("DELETE FROM spot_checks WHERE kind = ?", (kind,))
    rows = store.db.execute("DELETE FROM decisions WHERE kind = ? RETURNING key", (kind,))
    cases.unsettle(store, [key for (key,) in rows.fetchall()])


def failure(store: Store, seats: Sequence[Seat]) -> Failure | None:
    """Return the failure of the council that these seats form, if it has one."""
    query = "SELECT checked, errors, undone FROM failed_judges WHERE seats = ?"
    row = store.db.execute(query, (_council(seats),)).fetchone()
    return Failure._make(row) if row else None


def set_failure(store: Store, seats: Sequence[Seat], failed: Failure | None) -> None:
    store.db.execute("DELETE FROM failed_judges WHERE seats = ?", (_council(seats),))
    if failed:
        query = "INSERT INTO failed_judges VALUES (?, ?, ?, ?)"
        store.db.execute(query, (_council(seats), *failed))


def undone_answers(store: Store, kind: Kind) -> int:
    """Count the answers to a kind's checks that were taken back."""
    (undone,) = store.db.execute(
        "SELECT count(*) FROM spot_checks CROSS JOIN answers USING (key)"
        " WHERE kind = ? AND question = id AND undone_at NOTNULL",
        (kind,),
    ).fetchone()
    return int(undone)


def answers_by(store: Store, reviewer: str) -> int:
    """Count a reviewer's answers, to checks or to other questions, that were not undone."""
    query = "SELECT count(*) FROM answers WHERE reviewer = ? AND undone_at IS NULL"
    return int(store.db.execute(query, (reviewer,)).fetchone()[0])


def _council(seats: Sequence[Seat]) -> str:
    return digest(sorted(map(str, voters(seats))))
