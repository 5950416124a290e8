"""The service keeps reviewers' invitations, and the runs that were started over HTTP.

A name has one token at most, whatever its capitals. Each run is stored as JSON.
"""

from hashlib import sha256

from typing_extensions import TypedDict

from gold.clock import now
from gold.store import Store


class Invitee(TypedDict):
    name: str
    invited_at: str


def add_invite(store: Store, name: str, token: str) -> None:
    row = (name.casefold(), name, _digest(token), now())
    store.db.execute("INSERT INTO invites VALUES (?, ?, ?, ?)", row)


def delete_invite(store: Store, name: str) -> str | None:
    """Delete an invitation, and return the name as it was invited, or None if it had none."""
    query = "DELETE FROM invites WHERE folded_name = ? RETURNING name"
    rows = store.db.execute(query, (name.casefold(),)).fetchall()
    return rows[0][0] if rows else None


def invitee_with(store: Store, token: str) -> str | None:
    query = "SELECT name FROM invites WHERE token_sha256 = ?"
    row = store.db.execute(query, (_digest(token),)).fetchone()
    return row[0] if row else None


def invitees(store: Store) -> list[Invitee]:
    rows = store.db.execute("SELECT name, at FROM invites ORDER BY folded_name")
    return [Invitee(name=name, invited_at=at) for name, at in rows]


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def find_job(store: Store, job_id: int) -> str | None:
    row = store.db.execute("SELECT body FROM jobs WHERE id = ?", (job_id,)).fetchone()
    return row[0] if row else None


def latest_job(store: Store) -> str | None:
    row = store.db.execute("SELECT body FROM jobs ORDER BY id DESC LIMIT 1").fetchone()
    return row[0] if row else None


def page_of_jobs(store: Store, after: int, most: int) -> list[str]:
    query = "SELECT body FROM jobs WHERE id > ? ORDER BY id LIMIT ?"
    return [body for (body,) in store.db.execute(query, (after, most))]


def put_job(store: Store, job_id: int, body: str) -> None:
    store.db.execute("REPLACE INTO jobs VALUES (?, ?)", (job_id, body))
