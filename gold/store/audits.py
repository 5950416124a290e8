"""In a blind audit a person labels images from scratch, and all that is known of them is withheld.

The view `blind` is the one rule for what is withheld and for which audits an answer belongs to. If
the two could differ, an audit might collect answers from someone who had seen the gold. An image
stays in it until its audit closes, labelled or not. Nothing here writes to a case or a review.
"""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from council.cases import Box, Model
from council.errors import ConflictError, NotFoundError
from council.record import BoxFields, as_box
from gold.clock import now
from gold.records import decode, encode
from gold.store import Store

Kind = Literal["gold", "recall"]
State = Literal["open", "finished", "closed_early", "cancelled"]


class AuditAnswer(Model):
    """This is what an auditor saw. No boxes means that they looked and saw nothing."""

    boxes: tuple[Box, ...]
    unusable: bool = False


class Audit(NamedTuple):
    """This is an audit's progress. It says nothing of any image, so an auditor may see it."""

    id: int
    kind: Kind
    opened_at: str
    closed_at: str | None
    images: int
    labelled: int

    @property
    def state(self) -> State:
        if self.closed_at is None:
            return "open"
        if self.labelled == self.images:
            return "finished"
        return "closed_early" if self.labelled else "cancelled"


class AuditImage(NamedTuple):
    """This is one image of an audit's sample, with the boxes under test and the auditor's answer."""

    key: str
    stratum: str
    under_test: dict[str, list[BoxFields]]
    answer: AuditAnswer | None = None

    def boxes(self, whose: str) -> list[Box]:
        return [as_box(box) for box in self.under_test[whose]]


def is_withheld(store: Store, key: str) -> bool:
    """Say whether the image is in an open audit. If so, only its picture and size may be shown."""
    return store.db.execute("SELECT 1 FROM blind WHERE key = ?", (key,)).fetchone() is not None


def withheld(store: Store) -> set[str]:
    """Return the keys of the images in open audits.

    In SQL, use `key IN (SELECT key FROM blind)`.
    """
    return {key for (key,) in store.db.execute("SELECT key FROM blind")}


def latest_open(store: Store, key: str) -> int | None:
    """Return the ID of the newest open audit that holds the image, if there is one."""
    (audit,) = store.db.execute("SELECT max(audit) FROM blind WHERE key = ?", (key,)).fetchone()
    return int(audit) if audit else None


def unlabelled_after(store: Store, after: str) -> list[str]:
    """List the open audits' unlabelled images in the order drawn, going round from `after`."""
    query = "SELECT key, answer IS NULL FROM blind ORDER BY audit, position"
    rows = store.db.execute(query).fetchall()
    start = next((n for n, (key, _) in enumerate(rows) if key == after), 0)
    return [key for key, unlabelled in rows[start:] + rows[:start] if unlabelled]


def answers_by(store: Store, auditor: str, key: str | None = None) -> dict[str, AuditAnswer]:
    """Return this auditor's answers in the open audits, or to one image, in the order drawn."""
    rows = store.db.execute(
        "SELECT key, answer FROM blind WHERE auditor = ? AND key = coalesce(?, key)"
        " ORDER BY audit, position",
        (auditor, key),
    )
    return {key: AuditAnswer.model_validate_json(answer) for key, answer in rows}


def reviewers_of(store: Store, key: str) -> list[str]:
    """List everyone who is known to have worked on the image with its boxes in view."""
    rows = store.db.execute(
        "SELECT reviewer FROM answers WHERE key = ?1"
        " UNION SELECT reviewer FROM reviews WHERE key = ?1 AND reviewer NOTNULL"
        " UNION SELECT reviewer FROM drafts WHERE key = ?1 AND NOT blind"
        " UNION SELECT reviewer FROM votes_seen WHERE key = ?1",
        (key,),
    )
    return [reviewer for (reviewer,) in rows]


def drafted_again(store: Store, audit_id: int) -> list[tuple[str, str, AuditAnswer]]:
    """List the key, auditor and answer of each labelled image of which that auditor has a draft."""
    rows = store.db.execute(
        "SELECT key, auditor, answer FROM blind AS image WHERE audit = ? AND EXISTS"
        " (SELECT 1 FROM drafts WHERE (key, reviewer, blind) = (image.key, image.auditor, 1))",
        (audit_id,),
    )
    return [(key, who, AuditAnswer.model_validate_json(answer)) for key, who, answer in rows]


def every(store: Store) -> list[Audit]:
    """List all audits, oldest first."""
    rows = store.db.execute(
        "SELECT id, kind, opened_at, closed_at, count(*), count(answer)"
        " FROM audits JOIN audit_images ON audit = id GROUP BY id ORDER BY id"
    )
    return [Audit(*row) for row in rows]


def get(store: Store, audit_id: int | None) -> Audit:
    """Return the audit with this ID, or the latest audit if the ID is None."""
    for audit in reversed(every(store)):
        if audit_id in (None, audit.id):
            return audit
    if audit_id is None:
        raise NotFoundError("there is no audit yet; `council audit gold` opens one")
    raise NotFoundError(f"there is no audit {audit_id}; `council audit list` shows them all")


def submit(
    store: Store,
    key: str,
    answer: AuditAnswer,
    *,
    auditor: str | None = None,
    seconds: float | None = None,
    close_last: bool = True,
) -> list[Audit]:
    """Stamp an answer with each open audit that holds the image, and return those audits.

    Until an audit closes, an auditor may correct their own answer but not another's. With
    `close_last`, it closes with its last image.
    """
    with store.writing() as db:
        query = "SELECT audit, answer, auditor FROM blind WHERE key = ?"
        rows = db.execute(query, (key,)).fetchall()
        if not rows:
            raise ConflictError(f"{key} is in no open audit")
        ids = [audit for audit, earlier, by in rows if earlier is None or by == auditor]
        if not ids:
            raise ConflictError(f"another auditor has labelled {key}")
        body = answer.model_dump_json(exclude_defaults=True)
        for audit_id in ids:
            db.execute(
                "UPDATE audit_images SET answer = ?, auditor = ?, at = ?, seconds = ?"
                " WHERE audit = ? AND key = ?",
                (body, auditor, now(), seconds, audit_id, key),
            )
            if close_last and (audit := get(store, audit_id)).labelled == audit.images:
                close(store, audit_id)
        return [get(store, audit_id) for audit_id in ids]


def refuse_if_open(rivals: Iterable[Audit]) -> None:
    for audit in rivals:
        if audit.closed_at is None:
            raise ConflictError(
                f"audit {audit.id} is still open, with {audit.labelled:,} of {audit.images:,} "
                f"images labelled. Finish it in `council serve`, or `council audit close {audit.id}`"
            )


def start(store: Store, kind: Kind, plan: dict[str, Any], sample: Iterable[AuditImage]) -> Audit:
    """Open an audit of at least one image. They are served in the order given."""
    with store.writing() as db:
        (audit_id,) = db.execute(
            "INSERT INTO audits (kind, plan, opened_at) VALUES (?, ?, ?) RETURNING id",
            (kind, encode(plan), now()),
        ).fetchone()
        db.executemany(
            "INSERT INTO audit_images (audit, position, key, stratum, under_test)"
            " VALUES (?, ?, ?, ?, ?)",
            ((audit_id, n, d.key, d.stratum, encode(d.under_test)) for n, d in enumerate(sample)),
        )
        return get(store, audit_id)


def close(store: Store, audit_id: int) -> Audit:
    """End an audit for good, finished or not. Its images can be seen again."""
    with store.writing() as db:
        get(store, audit_id)
        query = "UPDATE audits SET closed_at = ? WHERE id = ? AND closed_at IS NULL"
        db.execute(query, (now(), audit_id))
        return get(store, audit_id)


def plan_of(store: Store, audit: Audit) -> dict[str, Any]:
    return decode(
        store.db.execute("SELECT plan FROM audits WHERE id = ?", (audit.id,)).fetchone()[0]
    )


def sample_of(store: Store, audit: Audit) -> list[AuditImage]:
    """Return an audit's images with the boxes under test, which an auditor must not see."""
    rows = store.db.execute(
        "SELECT key, stratum, under_test, answer FROM audit_images WHERE audit = ?"
        " ORDER BY position",
        (audit.id,),
    )
    return [
        AuditImage(key, stratum, decode(boxes), answer and AuditAnswer.model_validate_json(answer))
        for key, stratum, boxes, answer in rows
    ]
